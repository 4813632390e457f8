"""The five ranking tasks, on cases worked out on paper."""

import json
import math
from hashlib import sha256

import pytest

from pytest_recjudge import RecjudgeError, assert_no_regression, assert_scores, evaluate, recif
from pytest_recjudge.recif._files import read_id_map
from pytest_recjudge.recif._reason import refined

from .files import figures, marked, number, sample, scored, sid, write


def id_map(folder, entries, kind="pid"):
    """`entries`: n to a list of (item, count_after_downsample)."""
    document = {
        number(n): [{kind: item, "count": 9, "count_after_downsample": kept} for item, kept in items]
        for n, items in entries.items()
    }
    (folder / f"sid2{kind}.json").write_text(json.dumps(document))


def test_first_k(tmp_path):
    samples = [
        sample(marked(1, 2, 1, 3), marked(2), sid(2), f"<|sid_begin|>{sid(1)}", sid(3)),  # 1/3, then 2/3
        sample(marked(4, 5), "no id", sid(9), f"<think>{marked(4)}</think>\n{sid(5)}"),  # 0, then 1/2
        sample(marked(6), sid(6)),
        sample(marked(7)),
        sample("", sid(1)),
    ]
    run = scored(tmp_path, "video", samples, k=(1, 3))
    assert figures(run) == pytest.approx(
        {
            "pass@1": 2 / 5,
            "pass@3": 3 / 5,
            "position1_pass@1": 1 / 5,
            "position1_pass@3": 2 / 5,
            "recall@1": (1 / 3 + 1) / 5,
            "recall@3": (2 / 3 + 1 / 2 + 1) / 5,
        }
    )
    assert run["recall@3"].coverage == 1


def test_the_default_depths_are_1_and_32(tmp_path):
    run = scored(tmp_path, "ad", [sample(marked(31, 32), *map(sid, range(40)))])
    assert (run["recall@1"].score, run["recall@32"].score) == (0, 0.5)


def test_top_k_by_logprobs_sorts_and_removes_repeats(tmp_path):
    generations = sid(9), sid(2), marked(2), sid(1), sid(3)
    samples = [sample(marked(1, 2, 3), *generations, logprobs=[-math.inf, -0.1, -0.2, -1, -1]), sample(marked(1), "x")]
    run = scored(tmp_path, "video", samples, k=2, selection="top_k_by_logprobs")
    assert figures(run) == pytest.approx({"pass@2": 1, "position1_pass@2": 1, "recall@2": 2 / 3})
    assert run["pass@2"].coverage == 0.5
    assert run.evaluator("pass@2") != scored(tmp_path, "video", samples, k=2).evaluator("pass@2")


def test_item_ids(tmp_path):
    id_map(tmp_path, {1: [(10, 1), (11, 5)], 2: [(20, 3), (21, 3)], 3: [(11, 1)], 8192: [(30, 1)]})
    samples = [
        sample(marked(1), sid(1), sid(3), sid(2), metadata={"answer_pid": [20, 11, 40, 0, 0]}),  # 11, 11, 20
        sample(marked(1), sid(7), sid(1), sid(2), metadata={"answer_iid": "[21, 10, 11]"}),  # unmapped, 11, 20
        sample(marked(1), sid(8192), metadata={"answer_pid": [30]}),  # past the codebook
        sample(marked(1), sid(1), metadata={"answer_pid": [0]}),
    ]
    found = figures(scored(tmp_path, "video", samples, k=(1, 3)))
    assert {name: value for name, value in found.items() if name.startswith("pid_")} == pytest.approx(
        {
            "pid_pass@1": 1 / 4,
            "pid_pass@3": 2 / 4,
            "pid_position1_pass@1": 0,
            "pid_position1_pass@3": 1 / 4,
            "pid_recall@1": (1 / 3) / 4,
            "pid_recall@3": (2 / 3 + 1 / 3) / 4,
        }
    )


def test_product_never_takes_the_other_map(tmp_path):
    samples = [sample(marked(1), sid(1), metadata={"answer_iid": [7]})]
    id_map(tmp_path, {1: [(99, 1)]})
    assert "pid_pass@1" not in scored(tmp_path, "product", samples, id_map="sid2pid.json").dimensions
    id_map(tmp_path, {1: [(7, 1)]}, "iid")
    assert scored(tmp_path, "product", samples, id_map="sid2pid.json")["pid_pass@1"].score == 1


def test_a_changed_map_is_another_evaluator(tmp_path):
    samples = [sample(marked(1), sid(1), metadata={"answer_pid": [7]})]
    id_map(tmp_path, {1: [(7, 1)]})
    before = scored(tmp_path, "video", samples)
    id_map(tmp_path, {1: [(77, 1)]})
    after = scored(tmp_path, "video", samples)
    assert [name for name in after.dimensions if after.evaluator(name) != before.evaluator(name)] == after.dimensions[
        6:
    ]


def test_a_windows_checkout_of_the_map_is_the_same_evaluator(tmp_path):
    text = json.dumps({number(1): [{"pid": 7, "count_after_downsample": 1}]}, indent=1).encode()
    samples = [sample(marked(1), sid(1), metadata={"answer_pid": [7]})]
    path = tmp_path / "sid2pid.json"
    path.write_bytes(text)
    assert read_id_map(path).fingerprint == sha256(text).hexdigest()[:16]
    before = scored(tmp_path, "video", samples)
    path.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert scored(tmp_path, "video", samples).evaluator("pid_pass@1") == before.evaluator("pid_pass@1")


@pytest.mark.parametrize("generation", [f"{sid(1)} and more", sid(1) + sid(2), f"{sid(1)}<|sid_end|>"])
def test_text_after_an_id_is_a_miss_but_its_item_a_hit(tmp_path, generation):
    id_map(tmp_path, {1: [(7, 1)]})
    run = scored(tmp_path, "video", [sample(marked(1), generation, metadata={"answer_pid": [7]})], k=1)
    assert (run["pass@1"].score, run["pid_pass@1"].score) == (0, 1)


def test_a_reason_that_ends_at_its_marker_is_taken_whole():
    assert (refined("喜欢露营。精炼推理：\n"), refined("想。精炼推理：露营")) == ("喜欢露营。精炼推理：\n", "露营")


def test_item_truth_that_is_absent_or_broken(tmp_path):
    id_map(tmp_path, {1: [(7, 1)]})
    plain = sample(marked(1), sid(1))
    assert scored(tmp_path, "video", [plain])["pid_pass@1"].score is None
    samples = [plain, {**plain, "metadata": {"answer_pid": [7]}}, {**plain, "metadata": {"answer_pid": "[7"}}]
    run = scored(tmp_path, "video", samples)
    assert (run["pid_pass@1"].score, run["pid_pass@1"].coverage, run["pass@1"].coverage) == (0.5, 2 / 3, 1)


@pytest.mark.parametrize(
    "broken", [None, "text", {"generations": [sid(1)]}, sample(7, sid(1)), sample(marked(1), 3), {"ground_truth": ""}]
)
def test_an_unreadable_sample_lowers_coverage_and_fails_the_gates(tmp_path, broken):
    good = [sample(marked(1), sid(1))] * 20
    run = scored(tmp_path, "video", [*good[1:], broken])
    assert (run["pass@1"].score, run["pass@1"].coverage) == (1, 0.95)
    with pytest.raises(AssertionError, match="cannot be read"):
        assert_scores(run, {"pass@1": 0.5})
    with pytest.raises(AssertionError, match="lost scores"):
        assert_no_regression(run, scored(tmp_path, "video", good, model="old"))


def test_dimensions_are_chosen_by_the_benchmarks_names(tmp_path):
    source = recif.task("video", write(tmp_path / "big", "video", [sample(marked(1, 2), sid(1))]))
    run = evaluate(source, ["recall@32"], root=tmp_path)
    assert (figures(run), run.set, run.label) == ({"recall@32": 0.5}, "recif-video", "v1 (big)")
    with pytest.raises(RecjudgeError, match="Did you mean 'recall@32'"):
        evaluate(source, ["recall@3"], root=tmp_path)


def test_a_recorded_baseline_is_scored_again_at_a_new_depth(project):
    tests = """
        from pytest_recjudge import recif
        pytestmark = pytest.mark.recjudge(recif.task("video", "results", k={}))
        def test_outputs(rec_run, rec_snapshot):
            assert rec_run == rec_snapshot
        def test_gate(rec_run):
            assert_no_regression(rec_run, "v1", dimensions=["pass@2"])
    """
    write(project.root / "results", "video", [sample(marked(1), sid(9), sid(1))] * 12)
    project.tests(tests.format(1))
    project.pytest("-k", "outputs", "--snapshot-update").assert_outcomes(passed=1)
    write(project.root / "results", "video", [sample(marked(1), sid(9), sid(8))] * 12)
    project.tests(tests.format(2))
    outcome = project.pytest("-k", "gate")
    outcome.assert_outcomes(failed=1)
    outcome.stdout.fnmatch_lines(["*pass@2 fell from 1.00 to 0.00*"])


def test_a_file_without_any_true_id_has_no_figure_and_passes_no_gate(tmp_path):
    id_map(tmp_path, {1: [(7, 1)]})
    samples = [sample("<a_1><b_2><c_1>", sid(1), metadata={"answer_pid": [0]})] * 30
    run = scored(tmp_path, "video", samples)
    assert set(figures(run).values()) == {None}
    assert "no sample's ground_truth" in run["pass@1"].judgments[0].reason
    with pytest.raises(AssertionError):
        assert_no_regression(run, scored(tmp_path, "video", samples, model="baseline"))
