"""Fine-tuning a cross-encoder."""

import math
import random
from collections import Counter
from collections.abc import Callable, Sequence

from .._judges.trained.cross_encoder import CrossEncoder
from .._judges.trained.head import Head
from .._model.ports import Fault
from .fitting import TrainingExample

_EPOCHS = 2
_BATCH = 16
_LEARNING_RATE = 5e-5
_WARM_UP = 0.1
_RESCALED_ON = 300


def tune(source: str, examples: Sequence[TrainingExample], head: Head, say: Callable[[str], None]) -> CrossEncoder:
    """A copy of the model `source`, taught the examples, whose output is on the scale of `head`'s."""
    import torch
    from transformers import get_linear_schedule_with_warmup

    torch.manual_seed(0)
    tuned = CrossEncoder(source)
    # The vocabulary is most of a small model, and a few labels say nothing of most words.
    tuned.model.get_input_embeddings().requires_grad_(False)
    parameters = [parameter for parameter in tuned.model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(parameters, lr=_LEARNING_RATE)
    steps = _EPOCHS * math.ceil(len(examples) / _BATCH)
    schedule = get_linear_schedule_with_warmup(optimizer, round(_WARM_UP * steps), steps)
    lowest, span = head.levels[0], max(1, head.levels[-1] - head.levels[0])
    cluster_sizes = Counter(example.cluster for example in examples)

    tuned.model.train()
    for epoch in range(_EPOCHS):
        say(f"tuning {source} on {len(examples):,} inputs, pass {epoch + 1} of {_EPOCHS}")
        shuffled = random.Random(epoch).sample(examples, len(examples))
        for start in range(0, len(shuffled), _BATCH):
            batch = shuffled[start : start + _BATCH]
            places = torch.tensor([(example.target - lowest) / span for example in batch]).clamp(0, 1)
            # Or it would learn the few queries that have many labels by heart.
            weights = torch.tensor([cluster_sizes[example.cluster] ** -0.5 for example in batch])
            logits = tuned.outputs([example.description for example in batch])
            torch.nn.functional.binary_cross_entropy_with_logits(logits, places, weights).backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
    _rescale(tuned, head, shuffled[:_RESCALED_ON])
    return tuned


def _rescale(tuned: CrossEncoder, head: Head, examples: Sequence[TrainingExample]) -> None:
    """Gives its output the head's mean and spread. A tuned model is far too sure of itself to be averaged as it is."""
    import torch

    descriptions = [example.description for example in examples]
    outputs, wanted = tuned.expected(descriptions), head.expected(descriptions)
    factor = float(wanted.std() / max(outputs.std(), 1e-6))
    shift = float(wanted.mean() - factor * outputs.mean())
    layers = [module for module in tuned.model.modules() if isinstance(module, torch.nn.Linear)]
    scoring = next(layer for layer in reversed(layers) if layer.out_features == 1)
    if scoring.bias is None:
        raise Fault("unsupported", "that model's scoring layer has no bias. Name an encoder such as a BERT")
    with torch.no_grad():
        scoring.weight.mul_(factor)
        scoring.bias.mul_(factor).add_(shift)
