"""A cross-encoder whose one output, once it is tuned, is an expected level."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..._model.ports import Fault
from ..._stats.agreement import Floats
from ..embedded.hub import name_and_revision
from .features import Description
from .head import Head

_BATCH = 32
_MOST_TOKENS = 256


class CrossEncoder:
    """`source` is a name on the hub or a folder. A model that has no scoring layer is given a new one."""

    def __init__(self, source: str) -> None:
        try:
            import transformers
        except ImportError:
            message = "a fine-tuned judge needs an extra. Install pytest-recjudge[sentence-transformers]"
            raise Fault("unsupported", message, fatal=True) from None
        transformers.logging.disable_progress_bar()
        name, revision = name_and_revision(source)
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
            self.model: Any = transformers.AutoModelForSequenceClassification.from_pretrained(
                name, revision=revision, num_labels=1, ignore_mismatched_sizes=True, use_safetensors=True
            )
        except Exception as error:
            # The hub client, the tokenizer and the weights' reader each have errors of their own.
            said = str(error).partition("\n")[0]
            message = f"{source} could not be loaded ({said}). Check the name and the network"
            raise Fault("unavailable", message, fatal=True) from None

    def outputs(self, batch: Sequence[Description]) -> Any:
        wanted, subjects = zip(*(description.pair for description in batch), strict=True)
        tokens = self.tokenizer(
            list(wanted), list(subjects), padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
        )
        return self.model(**tokens).logits[:, 0]

    def expected(self, descriptions: Sequence[Description]) -> Floats:
        import torch

        self.model.eval()
        expected = []
        with torch.no_grad():
            for start in range(0, len(descriptions), _BATCH):
                expected += self.outputs(descriptions[start : start + _BATCH]).tolist()
        return np.array(expected)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


def expected_levels(descriptions: Sequence[Description], head: Head, tuned: CrossEncoder | None) -> Floats:
    """The head's opinion or, with a tuned model, the mean of both: each sees things that the other misses."""
    expected = head.expected(descriptions)
    if tuned is None:
        return expected
    together: Floats = np.clip((expected + tuned.expected(descriptions)) / 2, head.levels[0], head.levels[-1])
    return together
