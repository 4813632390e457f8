"""The rule of rubrics/marketing.toml."""

import re

CALL_TO_BUY = r"\b((buy|shop|order|book) now|(sign up|subscribe) (today|with)|(use|with|discount) code)\b"


def sales_pressure(evidence):
    words = f"{evidence['item.title'] or ''} {evidence['item.text'] or ''}"
    if call := re.search(CALL_TO_BUY, words, re.IGNORECASE):
        return 0, f'It says "{call[0]}".'
    if (evidence["item.attributes"] or {}).get("sponsored"):
        return 1, "It is marked as sponsored, and has no call to buy."
    return 2, "It is not sponsored, and has no call to buy."
