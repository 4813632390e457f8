"""Reading the benchmark's files, and the command."""

import json
import random
import subprocess
import sys

import pytest

from pytest_recjudge import RecjudgeError, evaluate, recif
from pytest_recjudge.recif import _files, _streaming

from .files import marked, prediction, sample, sid, write

HALF = [sample(marked(1), sid(1)), sample(marked(1), sid(2))]
LABELS = [prediction(n % 2, n / 10) for n in range(6)]


def any_json(rng, depth=0):
    leaves = [rng.random() * 10.0 ** rng.randint(-30, 30), rng.randint(-999, 999), None, True, '是"\\{}\n', -1e999]
    if depth > 2 or rng.random() < 0.5:
        return rng.choice(leaves)
    inner = [any_json(rng, depth + 1) for _ in range(rng.randrange(4))]
    return rng.choice([inner, {f"键{n}": value for n, value in enumerate(inner)}])


@pytest.mark.parametrize("chunk", [1, 2, 7, 64])
def test_streaming_reads_what_json_load_reads_wherever_a_chunk_ends(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(_streaming, "_CHUNK", chunk)
    rng, path = random.Random(chunk), tmp_path / "file.json"
    for _ in range(60):
        samples = {str(n): any_json(rng) for n in range(rng.randint(1, 6))}
        document = {"before": any_json(rng), "samples": samples, "after": any_json(rng)}
        text = json.dumps(document, indent=rng.choice([None, 2]), ensure_ascii=rng.random() < 0.5)
        path.write_text(text, encoding="utf-8")
        assert dict(_files.samples(path)) == samples
        path.write_text(text[: rng.randrange(len(text))], encoding="utf-8")
        with pytest.raises(RecjudgeError, match=r"file\.json:\d+: "):
            dict(_files.samples(path))


def test_a_file_as_other_tools_save_it(tmp_path):
    path = tmp_path / "copy.json"
    document = {"task_name": "ad", "samples": {"0": sample(marked(1), f" {sid(1)}\n", "cut \ud83d"), "1": HALF[1]}}
    path.write_text(json.dumps(document, sort_keys=True, indent="\t"), encoding="utf-8-sig", newline="\r\n")
    run = evaluate(recif.task("ad", path), root=tmp_path)
    assert run["pass@1"].score == 0.5
    assert run.results["0"].request.generations[1] == "cut \ufffd"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "ends early"),
        (b'{"task_name": "video", "samples": []}', "expected an object"),
        (b'{"task_name": "video", "samples": {}}', 'nothing under "samples"'),
        (
            b'{"task_name": "video", "samples": {"0": {},\n"0": {}}}',
            "x.json:2: the sample id '0' is empty or used twice",
        ),
        (b'{"task_name": "video",\n"samples": {\n"0": {"a" 1}}}', "x.json:3: "),
        (b'{"task_name": "video", "samples": {"0": {}}}\n{}', "more text follows"),
        (b'{"task_name": "vidoe", "samples": {"0": {}}}', "Did you mean 'video'"),
        (b'{"samples": {"0": {}}}', "no task_name"),
        ('{"task_name": "是"}'.encode("gbk"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(project, capsys, content, message):
    (project.root / "x.json").write_bytes(content)
    assert project.cli("recif", "x.json") == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere: No such file"),
        (["results"], "both hold video"),
        (["results/a", "--task", "ad"], "no *_generated.json file of ad"),
        (["results/a/video/test_generated.json", "--task", "ad"], "it holds the task 'video'"),
        (["results/a", "--k", "0"], "whole numbers"),
        (["results/a", "--id-map", "none.json"], "no such id map"),
        (["results/a", "--id-map", "results/a/video/test_generated.json"], "the entry 'model_name'"),
        (["results/a", "--judge", "nobody"], "judges.nobody"),
    ],
)
def test_a_bad_argument_is_named(project, capsys, arguments, message):
    for model in "ab":
        write(project.root / "results" / model, "video", HALF)
    assert project.cli("recif", *arguments) == 2
    assert message in capsys.readouterr().err


def test_the_table_has_intervals_and_coverage(project, capsys):
    write(project.root / "m", "video", [*HALF * 20, None])
    write(project.root / "m", "label_pred", LABELS)
    assert project.cli("recif", "m") == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "pass@1 0.5000 0.3381 to 0.6619 97.6%" in lines
    assert "auc 0.6667 0.0000 to 1.0000 100%" in lines
    assert any("1 of 41 samples" in line and "sample 40" in line for line in lines)
    assert project.cli("recif", "m", "--min-coverage", "1") == 1


def test_json_holds_the_figures_and_nothing_else(project, capsys):
    write(project.root / "m", "video", HALF)
    write(project.root / "m", "label_pred", LABELS)
    write(project.root / "m", "rec_reason", [sample("because", "since")])
    write(project.root / "m" / ".ipynb_checkpoints", "video", HALF)
    write(project.root / "m", "gsm8k", HALF)
    assert project.cli("recif", "m", "--json", "--k", "1", "--report", "all.json") == 0
    output = capsys.readouterr()
    assert json.loads(output.out) == {
        "video": {"pass@1": 0.5, "position1_pass@1": 0.5, "recall@1": 0.5},
        "label_pred": {"auc": pytest.approx(2 / 3)},
        "rec_reason": {"llm_score": None},
    }
    assert "needs an LLM" in output.err
    assert "gsm8k/test_generated.json is left out" in output.err
    assert project.cli("report", "all.json", "--markdown", "all.md") == 0
    assert "| auc | 0.67 |" in (project.root / "all.md").read_text(encoding="utf-8")
    assert project.cli("recif", "m/rec_reason") == 1


def test_local_tasks_import_no_judges_libraries(judged):
    write(judged.root / "m", "video", HALF)
    write(judged.root / "m", "label_pred", LABELS)
    script = "import sys; from pytest_recjudge._cli import main; assert not main(['recif', 'm']); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    heavy = {"litellm", "openai", "aiohttp", "torch", "transformers", "onnxruntime", "tokenizers", "huggingface_hub"}
    assert "pytest_recjudge.recif" in output.split()
    assert not heavy.intersection(output.split())
