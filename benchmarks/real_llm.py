"""A real LLM on a real server, through pytest: a project for the two benchmarks that need one."""

import json
import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
#: Under the checkout's disposable cache, so that a run that was stopped goes on where it was.
ROOT = CHECKOUT / ".recjudge" / "real-llm"

_JUDGE = """
[tool.recjudge.judges.{reading}]
model = "openai/smollm3-3b"
api_base = "{url}"
reading = "{reading}"
concurrency = 1
timeout = 3600
retries = 0
params.temperature = 0
params.max_tokens = 200
params.extra_body.chat_template_kwargs.enable_thinking = false
"""
READINGS = ("written", "probabilities")


def write_project(url: str) -> None:
    (ROOT / "golden" / "sets").mkdir(parents=True, exist_ok=True)
    judges = "".join(_JUDGE.format(reading=reading, url=url) for reading in READINGS)
    (ROOT / "pyproject.toml").write_text(f"[tool.pytest.ini_options]\n[tool.recjudge]\n{judges}", encoding="utf-8")


def write_set(name: str, requests: list[dict]) -> None:
    lines = "".join(json.dumps(request, ensure_ascii=False) + "\n" for request in requests)
    (ROOT / "golden" / "sets" / f"{name}.jsonl").write_text(lines, encoding="utf-8")


def run_test(name: str, source: str, judge: str) -> dict:
    """The JSON report of one test module, whether it passed or not."""
    (ROOT / f"test_{name}.py").write_text(source, encoding="utf-8")
    report = ROOT / f"{name}.json"
    report.unlink(missing_ok=True)
    options = ["-q", f"--recjudge-judge={judge}", f"--recjudge-json={report}"]
    done = subprocess.run([sys.executable, "-m", "pytest", *options, f"test_{name}.py"], cwd=ROOT, capture_output=True)
    if done.returncode not in (0, 1) or not report.exists():
        sys.exit(done.stdout.decode() + done.stderr.decode())
    return json.loads(report.read_bytes())


def cpu_seconds(pid: int) -> float:
    """Of another process, on Linux. Unlike the clock, it does not count other work on the machine."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user, system = int(fields[11]), int(fields[12])
    return (user + system) / os.sysconf("SC_CLK_TCK")
