import tomllib
from pathlib import Path

import pytest

from pytest_recjudge import Request, rubrics
from pytest_recjudge._model.rubric import Rubric
from pytest_recjudge._rubrics.evidence import subjects
from pytest_recjudge.rubrics._functions import diversity, freshness, novelty

FOLDER = Path(rubrics.__file__).parent
NAMES = [
    "content_quality",
    "cover_honesty",
    "diversity",
    "freshness",
    "image_relevance",
    "interest_match",
    "marketing",
    "novelty",
    "relevance",
]
NOW = "2026-05-10T12:00:00+08:00"


def rubric(name, language="en"):
    return Rubric(**tomllib.loads((FOLDER / language / f"{name}.toml").read_text(encoding="utf-8")))


def subject(name, items, **fields):
    numbered = [{"id": f"n{n}", "title": f"title {n}", **item} for n, item in enumerate(items)]
    return subjects(rubric(name), Request(id="r", items=numbered, **fields))[0]


def evidence(name, items, **fields):
    return subject(name, items, **fields).evidence


def column(field, values):
    return [{field: value} for value in values]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_language_has_them_all(language):
    assert sorted(path.stem for path in (FOLDER / language).glob("*.toml")) == NAMES


@pytest.mark.parametrize("name", NAMES)
def test_languages_differ_only_in_wording(name):
    english, chinese = rubric(name), rubric(name, "zh")
    wording = {"question", "guidance", "levels", "language"}
    assert english.model_dump(exclude=wording) == chinese.model_dump(exclude=wording)
    assert list(english.levels) == list(chinese.levels) == [0, 1, 2]
    assert chinese.language == "zh"
    assert not any(text.isascii() for text in (chinese.question, chinese.guidance, *chinese.levels.values()))


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ("cover_honesty", "image_relevance")])
@pytest.mark.parametrize("item", [{"title": "Tents"}, {"title": None, "text": "Tents"}])
def test_a_title_or_a_text_is_enough(name, item):
    user = {"history": [{"id": "h", "title": "Stoves"}]}
    assert subject(name, [{**item, "published_at": NOW}], time=NOW, query="tent", user=user).absent is None


@pytest.mark.parametrize("name", NAMES)
def test_ids_alone_are_missing_input(name):
    assert subject(name, [{"title": None}]).absent[0] == "missing_input"


@pytest.mark.parametrize("name", ["content_quality", "marketing"])
def test_an_item_is_the_same_subject_in_every_request(name):
    one = subject(name, [{"id": "a", "published_at": NOW}], time=NOW, user={"profile": "Camps."})
    assert one.input == subject(name, [{"id": "b"}], query="tent").input


@pytest.mark.parametrize(
    ("dates", "reason"),
    [
        ({"expires_at": "2026-05-10T03:59:00Z"}, "Expired"),
        ({"expires_at": "2026-05-10T04:00:00Z"}, "Expired"),
        ({"published_at": "2026-05-10T04:01:00Z"}, "Not yet published"),
    ],
)
def test_dates_outside_an_items_life_score_zero(dates, reason):
    score, said = freshness.rule(evidence("freshness", [dates], time=NOW))
    assert score == 0
    assert said.startswith(reason)


@pytest.mark.parametrize(
    ("dates", "age", "left"),
    [
        ({"published_at": "2026-05-07T16:00:00Z"}, 2.5, None),
        ({"published_at": NOW, "expires_at": "2026-05-10T10:00:00Z"}, 0, 0.25),
        ({"expires_at": "2026-05-11T04:00:00Z"}, None, 1),
    ],
)
def test_a_live_item_goes_to_the_judge_with_its_age(dates, age, left):
    seen = evidence("freshness", [dates], time=NOW)
    assert freshness.rule(seen) is None
    assert freshness.features(seen) == {"age_days": age, "days_until_expiry": left}


def test_a_repeated_id_scores_zero():
    ruling = diversity.rule(evidence("diversity", column("id", "abcb")))
    assert ruling == (0, "Item b is repeated, at positions 2 and 4.")
    assert diversity.rule(evidence("diversity", column("id", "abcd"))) is None


def test_diversity_counts():
    rows = zip(["Tents", "Stoves", "Bread", "Maps", "tents!"], "aabaa", "xyzxw", "bbbcc", strict=True)
    items = [dict(zip(("title", "category", "author", "author_type"), row, strict=True)) for row in rows]
    assert diversity.features(evidence("diversity", items)) == {
        "distinct_categories": 2,
        "top_category_share": 0.8,
        "top_author_share": 0.4,
        "top_author_type_share": 0.6,
        "longest_category_run": 2,
        "near_duplicate_titles": 1,
    }


def test_what_the_fields_cannot_give_is_none():
    items = [{"title": None, "text": "A text.", "category": category} for category in ("a", None, " ", None)]
    assert set(diversity.features(evidence("diversity", items)).values()) == {None}


def test_unknown_categories_are_not_a_category():
    counted = diversity.features(evidence("diversity", column("category", ["a", None, None, "a", "b"])))
    assert (counted["top_category_share"], counted["longest_category_run"]) == (0.4, 1)


@pytest.mark.parametrize(
    ("titles", "pairs"),
    [
        (["10 easy camping meals", "10 EASY Camping Meals!!", "12 easy camping meals"], 3),
        (["Camping meals, easy and cheap", "Cheap and easy camping meals"], 1),
        (["How to bake bread", "How to brew coffee"], 0),
        (["周末露营装备清单", "【周末露营】装备清单分享🔥"], 1),
        (["上海周末露营好去处", "周末上海露营好去处"], 1),
        (["ＩＰＨＯＮＥ摄影技巧", "iPhone 摄影技巧"], 1),
        (["新手露营怎么选帐篷", "新手养猫怎么选猫粮"], 0),
        (["🔥🔥", "🍞"], 0),
        (["🔥🔥", "🔥🔥"], 1),
    ],
)
def test_near_duplicate_titles(titles, pairs):
    assert diversity.features(evidence("diversity", column("title", titles)))["near_duplicate_titles"] == pairs


def test_a_consumed_item_scores_zero_however_long_ago():
    history = [{"id": "n1"}, *({"id": f"h{n}"} for n in range(100))]
    score, reason = novelty.rule(evidence("novelty", [{}, {}], user={"history": history}))
    assert score == 0
    assert "item n1, at position 2" in reason


def test_overlap_with_history():
    history = [{"id": "h", "title": "周末露营装备清单", "category": "露营", "author": "a"}]
    items = [{"title": "周末露营装备清单分享", "category": "露营", "author": "b"}, {"category": "美食", "author": "c"}]
    seen = evidence("novelty", items, user={"history": history})
    assert novelty.rule(seen) is None
    assert novelty.features(seen) == {"seen_category_share": 0.5, "seen_author_share": 0, "titles_like_history": 1}


def test_a_history_of_ids_gives_no_overlap_figures():
    seen = evidence("novelty", [{"category": "a", "author": "b"}], user={"history": [{"id": "h"}]})
    assert set(novelty.features(seen).values()) == {None}
