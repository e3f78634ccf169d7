"""How often something may be done."""

import time
from collections.abc import Hashable

_MOST_REMEMBERED = 20_000


class Allowance:
    """Refills at `rate` a second, up to `burst`."""

    def __init__(self, rate: float, burst: float) -> None:
        self.rate, self.burst = rate, burst
        self._left, self._counted_at = burst, time.monotonic()

    @property
    def left(self) -> float:
        now = time.monotonic()
        self._left, self._counted_at = min(self.burst, self._left + (now - self._counted_at) * self.rate), now
        return self._left

    def take(self) -> bool:
        """One, if there is one."""
        if enough := self.left >= 1:
            self._left -= 1
        return enough

    def borrow(self, amount: float) -> float:
        """Takes it whether or not it is there. Returns the seconds until the debt is paid."""
        self._left = self.left - amount
        return max(0.0, -self._left / self.rate)


class Guesses:
    """Wrong guesses at a secret, by who made them. Right ones cost nothing."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._burst = rate, burst
        self._allowances: dict[Hashable, Allowance] = {}

    def allowed(self, who: Hashable) -> bool:
        return who not in self._allowances or self._allowances[who].left >= 1

    def missed(self, who: Hashable) -> None:
        allowance = self._allowances.pop(who, None) or Allowance(self._rate, self._burst)
        allowance.take()
        self._allowances[who] = allowance
        if len(self._allowances) > _MOST_REMEMBERED:
            del self._allowances[next(iter(self._allowances))]
