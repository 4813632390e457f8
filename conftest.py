import os

import pytest

pytest_plugins = ["pytester"]

# Workers fill the cores already. Numerical libraries' threads would wait on each other, and take many times as long.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")


def pytest_sessionfinish(session):
    """CI installs all that a test can need, so a skip there is a fault."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("RECJUDGE_TEST_NO_SKIPS") and not hasattr(session.config, "workerinput"):
        # The example in golden/ skips its latency test on purpose.
        for report in (r for r in reporter.stats.get("skipped", []) if r.nodeid.startswith("tests/")):
            reporter.write_line(f"\nNothing may be skipped here: {report.nodeid}: {report.longrepr[2]}", red=True)
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
