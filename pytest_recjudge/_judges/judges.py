"""Chooses the backend for a judge's settings."""

from dataclasses import dataclass, field
from pathlib import Path

from .._model.judge_settings import JudgeSettings
from .._model.ports import Store
from .backend import Backend
from .chat import ChatBackend, Transport
from .recorded import Recorded


@dataclass(frozen=True)
class Host:
    """The project and the process that a backend works in."""

    store: Store
    root: Path
    recorded: Recorded = field(default_factory=Recorded)
    #: False in a user's server or notebook, where nothing process-wide may be changed.
    own_process: bool = False


def open_backend(name: str, settings: JudgeSettings, host: Host) -> Backend:
    """Each is imported where it is chosen, since most runs need one."""
    if settings.kind == "embedded":
        from .embedded.backend import EmbeddedBackend

        return EmbeddedBackend(name, settings, host.store, host.root, host.recorded)
    if settings.kind == "trained":
        from .trained.backend import TrainedBackend

        return TrainedBackend(name, settings, host.store, host.root)
    if settings.reading == "probabilities":
        from .probabilities import ProbabilityBackend

        return ProbabilityBackend(name, settings, _transport(settings, host))
    return ChatBackend(name, settings, _transport(settings, host))


def _transport(settings: JudgeSettings, host: Host) -> Transport:
    self_hosted = settings.api_base and settings.model.startswith(("openai/", "hosted_vllm/"))
    if self_hosted and settings.direct:
        from .direct import DirectTransport

        return DirectTransport(settings, own_process=host.own_process)
    from .via_litellm import LitellmTransport

    return LitellmTransport(settings, own_process=host.own_process)
