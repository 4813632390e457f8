"""The former names of `outbox.py`, until their last users have moved."""

from .outbox import Outbox, WorkerMessage

Parcel = WorkerMessage
__all__ = ["Outbox", "Parcel"]
