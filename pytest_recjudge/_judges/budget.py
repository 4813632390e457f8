"""Limits on calls and cost, which hold across workers and count what is in flight."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from .._concurrency.sharing import Sharing
from .._model.ports import Fault, Spend

# What a killed worker had reserved is never given back.
_PATIENCE_SECONDS = 60.0


@dataclass
class Reservation:
    """What a call is expected to cost, until its real cost is known."""

    cost: float


@dataclass
class Budget:
    """One for each judge. The totals are the whole run's."""

    sharing: Sharing
    max_calls: int | None = None
    max_cost: float | None = None
    _dearest: float = field(default=0.0, init=False)
    _blocked_since: float | None = field(default=None, init=False)

    @asynccontextmanager
    async def call(self, estimate: Callable[[], Spend]) -> AsyncIterator[Reservation]:
        """Holds the estimate against the limit during one call, and then settles it. Raises `Fault` if none fits."""
        reserved = 0.0
        if self.max_cost is not None:
            reserved = await self._reserve(estimate().cost, self.max_cost)
        reservation = Reservation(reserved)
        try:
            if self.max_calls is not None and self._add("calls", 1) > self.max_calls:
                remedy = "raise --recjudge-max-calls or max_calls="
                raise Fault("budget", f"the limit of {self.max_calls} calls is used up; {remedy}")
            yield reservation
        except Fault as fault:
            # A provider bills the work that we stopped waiting for, but not an error.
            reservation.cost = reserved if fault.cause == "timeout" else 0.0
            raise
        finally:
            if self.max_cost is not None:
                self._dearest = max(self._dearest, reservation.cost)
                self._add("spent", reservation.cost)
                self._add("committed", reservation.cost - reserved)

    async def _reserve(self, estimate: float | None, limit: float) -> float:
        if estimate is None:
            message = (
                "its price is unknown, so --recjudge-max-cost cannot hold; "
                "set price = { input = …, output = … }, or price_per_call for a judge in Python"
            )
            raise Fault("budget", message, fatal=True)
        # Calls in flight often cost less than was reserved for them, so a call that may yet fit waits for them.
        while True:
            cost = max(estimate, self._dearest)
            if self._add("spent", 0) + cost > limit:
                break
            if self._add("committed", cost) <= limit:
                self._blocked_since = None
                return cost
            self._add("committed", -cost)
            self._blocked_since = self._blocked_since or time.monotonic()
            if time.monotonic() - self._blocked_since > _PATIENCE_SECONDS:
                break
            await asyncio.sleep(0.05)
        remedy = "raise --recjudge-max-cost or max_cost="
        raise Fault("budget", f"the next call could pass the limit of ${limit:g}; {remedy}")

    def _add(self, counter: str, amount: float) -> float:
        return self.sharing.store.add(self.sharing.in_run(counter), amount)
