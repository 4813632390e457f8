"""`recjudge diff` shows the lists."""

from pytest_recjudge._report.diff import result_diff, run_diff
from tests.support.runs import result, run


def shown(names, scores, **edits):
    items = [{"id": name, "title": name.title(), **edits.get(name, {})} for name in names.split()]
    return result("r1", {"items": items, "user": {"history": [{"id": "seen"}]}}, tone=scores)


def test_items_that_entered_left_and_moved_stand_beside_their_scores():
    old = shown("tent stove lamp map", [2, 2, 2, 1])
    new = shown("seen lamp tent stove", [0, 2, 2, 2], stove={"title": None})
    lines = run_diff(run(old), run(new, label="v2"))
    assert lines[3:9] == [
        "lists: 1 item entered, 1 left, 1 moved, 1 edited; of those that entered, 1 in the user's history",
        "  r1  tone 1.75 → 1.50",
        "    entered #1 “Seen”  tone 0  [in the user's history]",
        "    moved   #3 → #2 “Lamp”  tone 2",
        "    edited  #4 “Stove”  tone 2  [another title]",
        "    left    #4 “Map”  tone 1",
    ]


def test_a_mismatch_shows_a_new_order_though_no_score_moved():
    lines = result_diff(shown("tent stove", [2, 2]), shown("stove tent", [2, 2]))
    assert lines == ["changed: list", "  moved   #2 → #1 “Stove”  tone 2", "no score moved"]


def test_a_repeat_and_a_shorter_list_are_named():
    lines = run_diff(run(shown("tent stove lamp", [2, 2, 2])), run(shown("tent tent", [2, 2]), label="v2"))
    assert "  r1  tone 2.00 → 2.00  [2 items, was 3]" in lines
    assert "    entered #2 “Tent”  tone 2  [a repeat]" in lines
