"""Limits on calls and cost, which hold across workers and count what is in flight."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from .ports import Fault, Spend
from .sharing import Sharing


@dataclass
class Reservation:
    """What a call is expected to cost, until its real cost is known."""

    cost: float


@dataclass(frozen=True)
class Budget:
    sharing: Sharing
    max_calls: int | None = None
    max_cost: float | None = None

    @asynccontextmanager
    async def call(self, estimate: Callable[[], Spend]) -> AsyncIterator[Reservation]:
        reserved = await self._reserve(estimate().cost, self.max_cost) if self.max_cost is not None else 0.0
        reservation = Reservation(reserved)
        try:
            if self.max_calls is not None and self._add("calls", 1) > self.max_calls:
                reservation.cost = 0
                raise Fault("budget", f"the limit of {self.max_calls} calls is used up; raise --recjudge-max-calls")
            yield reservation
        finally:
            if self.max_cost is not None:
                self._add("spent", reservation.cost)
                self._add("committed", reservation.cost - reserved)

    async def _reserve(self, cost: float | None, limit: float) -> float:
        if cost is None:
            message = "its price is unknown, so --recjudge-max-cost cannot hold; set price = { input = …, output = … }"
            raise Fault("budget", message, fatal=True)
        # Calls in flight often cost less than was reserved for them, so a call that may yet fit waits for them.
        for _ in range(1200):
            if self._add("committed", cost) <= limit:
                return cost
            self._add("committed", -cost)
            if self._add("spent", 0) + cost > limit:
                break
            await asyncio.sleep(0.05)
        raise Fault("budget", f"the next call could pass the limit of ${limit:g}; raise --recjudge-max-cost")

    def _add(self, counter: str, amount: float) -> float:
        return self.sharing.store.add(self.sharing.in_run(counter), amount)
