"""Fields that the items have lost."""

from ...._model.text import one_line
from ...._scoring.columns import Floats
from ..check import FALL
from ..list_check import CheckedLists, ListCheck


def _shares(lists: CheckedLists) -> dict[str, Floats]:
    return {f"share of items with {one_line(path, 40)}": lists.share(has) for path, has in lists.has_field.items()}


CHECK = ListCheck(
    meaning="items lost a field",
    worse=FALL,
    # An attribute that only some items have, such as `sponsored`, may vanish harmlessly.
    margin=lambda baseline: 0.01 if baseline >= 0.9 else None,
    values=_shares,
    is_share=True,
)
