"""Limits on calls and cost, which hold across workers and count what is in flight."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from .._concurrency.sharing import Sharing
from .._model.ports import Fault, Quote, Spend

# What a killed worker had reserved is never given back.
_PATIENCE_SECONDS = 60.0
#: Nearly every model accepts this as `max_tokens`. It grows where replies are long.
_FIRST_REPLY_LIMIT = 4096
#: No call starts that cannot pay for a reply of this many tokens.
_SHORTEST_REPLY_LIMIT = 64
#: Sums of dollars are not exact.
_ROUNDING = 1e-12


@dataclass
class Reservation:
    """The most that a call can cost, and then what it did."""

    cost: float = 0.0
    #: The tokens that `cost` leaves for a reply that has no limit of its own.
    reply_limit: int | None = None
    spend: Spend = field(default_factory=Spend)

    @property
    def is_used_up(self) -> bool:
        return self.reply_limit is not None and (self.spend.completion_tokens or 0) >= self.reply_limit


@dataclass
class Budget:
    """One for each judge. The totals are the whole run's."""

    sharing: Sharing
    max_calls: int | None = None
    max_cost: float | None = None
    # Some providers bill reasoning beyond `max_tokens`, so no call is taken to be cheaper than an earlier one.
    _dearest: float = field(default=0.0, init=False)
    _longest_reply: int = field(default=0, init=False)
    _blocked_since: float | None = field(default=None, init=False)

    @asynccontextmanager
    async def call(self, quote: Callable[[], Quote | None]) -> AsyncIterator[Reservation]:
        """Holds the most that one call can cost against the limit, and then settles it. Raises `Fault` if none fits."""
        reservation = Reservation() if self.max_cost is None else await self._reserve(quote(), self.max_cost)
        billed = reservation.cost
        try:
            if self.max_calls is not None and self._add("calls", 1) > self.max_calls:
                remedy = "raise --recjudge-max-calls or max_calls="
                raise Fault("budget", f"the limit of {self.max_calls} calls is used up; {remedy}")
            yield reservation
            if reservation.spend.cost is not None:
                billed = reservation.spend.cost
                self._dearest = max(self._dearest, billed)
            self._longest_reply = max(self._longest_reply, reservation.spend.completion_tokens or 0)
        except Fault as fault:
            # A provider bills the work that we stopped waiting for, but not an error.
            if fault.cause != "timeout":
                billed = 0.0
            raise
        finally:
            if self.max_cost is not None:
                self._add("spent", billed)
                self._add("committed", billed - reservation.cost)

    async def _reserve(self, quote: Quote | None, limit: float) -> Reservation:
        if quote is None:
            message = (
                "its price is unknown, so --recjudge-max-cost cannot hold; "
                "set price = { input = …, output = … }, or price_per_call for a judge in Python"
            )
            raise Fault("budget", message, fatal=True)
        # Calls in flight often cost less than was reserved for them, so a call that may yet fit waits for them.
        while reservation := self._within(quote, limit + _ROUNDING - self._add("spent", 0)):
            if self._add("committed", reservation.cost) <= limit + 2 * _ROUNDING:
                self._blocked_since = None
                return reservation
            self._add("committed", -reservation.cost)
            self._blocked_since = self._blocked_since or time.monotonic()
            if time.monotonic() - self._blocked_since > _PATIENCE_SECONDS:
                break
            await asyncio.sleep(0.05)
        remedy = "raise --recjudge-max-cost or max_cost="
        raise Fault("budget", f"the next call could pass the limit of ${limit:g}; {remedy}")

    def _within(self, quote: Quote, left: float) -> Reservation | None:
        """None where `left` dollars may not pay for a whole reply."""
        if not quote.per_token:
            cost = max(quote.fixed, self._dearest)
            return Reservation(cost) if cost <= left else None
        affordable = int((left - quote.fixed) / quote.per_token)
        if affordable < max(_SHORTEST_REPLY_LIMIT, self._longest_reply):
            return None
        tokens = min(affordable, max(_FIRST_REPLY_LIMIT, 2 * self._longest_reply))
        return Reservation(quote.cost(tokens), tokens)

    def _add(self, counter: str, amount: float) -> float:
        return self.sharing.store.add(self.sharing.in_run(counter), amount)
