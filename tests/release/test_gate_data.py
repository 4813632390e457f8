"""Programs read a gate's `data`, so its released keys stay."""

from . import gate_data


def test_every_released_key_is_still_there(project, judge_server):
    judge_server.reply = gate_data.reply
    gate_data.write_project(project.root, judge_server.url)
    ran, report = project.report()
    ran.assert_outcomes(passed=1)
    assert sorted(gate_data.pinned() - gate_data.keys_in(report)) == []
