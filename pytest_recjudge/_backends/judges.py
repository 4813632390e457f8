"""Chooses the backend for a judge's settings."""

from pathlib import Path

from .._judging.backend import Backend
from .._judging.ports import Store
from .._model.judge_settings import JudgeSettings
from .chat import ChatBackend, Transport
from .direct import DirectTransport
from .embedded.backend import EmbeddedBackend
from .probabilities import ProbabilityBackend
from .via_litellm import LitellmTransport


def open_backend(name: str, settings: JudgeSettings, store: Store, root: Path) -> Backend:
    if settings.kind == "embedded":
        return EmbeddedBackend(name, settings, store, root)
    if settings.reading == "probabilities":
        return ProbabilityBackend(name, settings, _transport(settings))
    return ChatBackend(name, settings, _transport(settings))


def _transport(settings: JudgeSettings) -> Transport:
    self_hosted = settings.api_base and settings.model.startswith(("openai/", "hosted_vllm/"))
    if self_hosted and settings.direct:
        return DirectTransport(settings)
    return LitellmTransport(settings)
