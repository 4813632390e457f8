"""Chooses the backend for a judge's settings, and says what identifies its answers."""

from pathlib import Path
from typing import Literal

from .._judging.ports import Backend, Store
from .._model.evaluator import JudgeSpec
from .._model.fingerprint import fingerprint
from .._model.judge_settings import JudgeSettings
from .chat import ChatBackend
from .direct import DirectTransport
from .embedded.backend import EmbeddedBackend
from .embedded.calibration import calibration_fingerprint
from .via_litellm import LitellmTransport


def _route(settings: JudgeSettings) -> Literal["litellm", "direct", "embedded"]:
    if settings.encoder:
        return "embedded"
    self_hosted = settings.api_base and settings.model.startswith(("openai/", "hosted_vllm/"))
    return "direct" if self_hosted and settings.direct else "litellm"


def identity(settings: JudgeSettings) -> str:
    """The judge's part of a cache key. The transport is not in it, so both share their answers."""
    if settings.encoder:
        return fingerprint([settings.encoder, settings.cuts, calibration_fingerprint(settings.encoder)])
    return fingerprint([settings.model, settings.api_base, settings.params, settings.pack])


def judge_spec(name: str, settings: JudgeSettings) -> JudgeSpec:
    return JudgeSpec(
        name=name,
        backend=_route(settings),
        model=settings.encoder or settings.model,
        fingerprint=fingerprint([identity(settings), settings.repeats]),
        api_base=settings.api_base,
        params={"cuts": settings.cuts} if settings.cuts else settings.params,
        repeats=settings.repeats,
        pack=settings.pack,
    )


def open_backend(settings: JudgeSettings, store: Store, root: Path) -> Backend:
    if settings.encoder:
        return EmbeddedBackend(settings.encoder, settings.cuts, store, root)
    return ChatBackend(
        settings, DirectTransport(settings) if _route(settings) == "direct" else LitellmTransport(settings)
    )
