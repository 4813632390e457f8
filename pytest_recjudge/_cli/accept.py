"""`recjudge accept`: lets the last run's failures pass, for these lists and this baseline."""

import sys
from argparse import ArgumentParser, Namespace

from .._files.config import load_config
from .._files.writing import remove
from .._model.errors import InputError
from .._model.text import printable, shown
from .._project.last_run import failed_gates
from .._versions.acceptances import Acceptance, write_acceptance


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--reason", required=True, help="why the cost is worth paying; reviewers read it in the diff")


def run(args: Namespace) -> int:
    reason = printable(" ".join(args.reason.split()))
    if not any(character.isalnum() for character in reason):
        raise InputError('Say in --reason why the cost is worth paying, such as --reason "Fresher posts sell more".')
    config = load_config()
    gates = failed_gates(config.root)
    if obstacles := [text for gate in gates.values() for text in gate.obstacles]:
        lines = ["Nothing was accepted, since this cannot be. Put it right, and run the tests again.", *obstacles]
        print(*map(printable, dict.fromkeys(lines)), sep="\n  ", file=sys.stderr)
        return 1
    acceptances = [Acceptance(**{**gate.acceptance, "reason": reason}) for gate in gates.values()]
    written = {write_acceptance(config.golden, one): one for one in acceptances if one.costs}
    if not written:
        raise InputError("There is nothing to accept: no assert_no_regression failed in the last run. Run the tests.")
    for path, acceptance in written.items():
        lines = [f"Wrote {shown(path)}, which accepts:", *(cost.what for cost in acceptance.costs)]
        print(*map(printable, lines), sep="\n  ")

    used = {name for gate in gates.values() for name in gate.uses}
    outdated = {config.golden / name for gate in gates.values() for name in gate.outdated if name not in used}
    for path in sorted(outdated - written.keys()):
        if path.exists():
            remove(path)
            print(printable(f"Removed {shown(path)}, which was for other lists."))
    print("Run pytest --snapshot-update, and commit this with the change. It holds for no other.")
    return 0
