"""Experiments through real pytest, on recorded versions and on a real A/B log."""

import pytest

from pytest_recjudge import assert_experiment, evaluate
from tests.regression.runs import outcome, text
from tests.support.project import feed

from .people import checks

pytestmark = pytest.mark.slow


def test_a_version_is_judged_again_before_it_is_the_control(project, judge_server):
    project.use(judge_server)
    project.rubric("calm", kind="goal")
    project.set(feed(6))
    judge_server.reply = lambda call: 2 if "Be kind" in call.instructions or "Calm" in call.evidence else 1
    project.tests("""
        pytestmark = pytest.mark.recjudge("feed", dimensions=["calm"])

        def test_outputs(rec_result, rec_snapshot):
            assert rec_result == rec_snapshot

        def test_goal(rec_run):
            assert_experiment(rec_run, baseline="v1")
    """)
    project.pytest("--snapshot-update", "-k", "outputs").assert_outcomes(passed=6)
    calmer = [{**request, "items": [{**item, "title": "Calm"} for item in request["items"]]} for request in feed(6)]
    project.set(calmer)
    project.pytest("-k", "goal", "--recjudge-version=v2").assert_outcomes(passed=1)

    # A kinder rubric gives the old lists the same marks as the new, so the gain is gone.
    project.rubric("calm", kind="goal", guidance="Be kind.")
    ran = project.pytest("-k", "goal", "--recjudge-version=v2")
    ran.assert_outcomes(failed=1)
    assert "No reason to ship v2: it shows no gain in calm" in ran.stdout.str()


def test_paired_versions_are_held_to_the_truth_unasked(project):
    def version(first):
        return evaluate(
            [{"id": f"r{n}", "items": [f"{first}{n}", f"x{n}"], "truth": [f"a{n}"]} for n in range(30)],
            ["personalization"],
        )

    found = outcome(assert_experiment, version("b"), baseline=version("a"))
    assert "ndcg@2 fell from 1.00 to 0.00" in found.summary
    assert found.verdict == "regressed"


def test_the_open_bandit_arms(project, shared_data):
    logs = {arm: shared_data("open-bandit") / arm / "men" for arm in ("bts", "random")}
    arguments = [logs["bts"] / "men.csv", logs["random"] / "men.csv", "--arm", "bts", "--arm", "random"]
    assert project.cli("import", "table", *arguments, "--items", logs["bts"] / "item_context.csv", "--out", "ab") == 0
    project.write(
        "golden/ab_rules.py",
        """
        def middling(evidence):
            feature = float(evidence["item.attributes"]["item_feature_0"])
            return (feature < 1) + (feature < 0), f"Feature 0 is {feature:.2f}."
        """,
    )
    project.rubric("middling", evidence=["item.attributes"], rule="ab_rules:middling")
    found = outcome(assert_experiment, evaluate("ab", ["middling"]), control="random")
    [click] = checks(found, kind="signal")
    assert (click["before"], click["after"]) == pytest.approx((23 / 5653, 46 / 5873))
    assert "5,873 requests, against 5,653 in random" in text(found)
    assert checks(found, name="middling")[0]["difference"]["n"] == 5653 + 5873
