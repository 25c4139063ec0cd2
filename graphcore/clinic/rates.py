"""Limits the calls of a staff token in each minute of the clock, across all replicas.

A process takes the minute's calls from the store a share at a time, so most calls cost no write.
"""

import time
from collections.abc import Callable, Iterator
from threading import Lock

from graphcore.clinic.words import Problem
from graphcore.model.clinic import Allowance, digest_of
from graphcore.store.interface import ClinicStore

MINUTE = 60
SHARES = 60


class TokenRates:
    def __init__(
        self, store: ClinicStore, calls_a_minute: int, clock: Callable[[], float] = time.time
    ) -> None:
        self._store = store
        self._limit = calls_a_minute
        self._clock = clock
        self._lock = Lock()
        self._minute = 0
        self._calls: dict[str, Iterator[int]] = {}

    def count(self, token: str) -> None:
        key, (minute, second) = digest_of(token), divmod(int(self._clock()), MINUTE)
        with self._lock:
            if minute != self._minute:
                self._start(minute)
            # Taken out meanwhile, as a generator that the store's failure has ended must not be kept.
            calls = self._calls.pop(key, None) or self._free_calls(key, minute)
            call = next(calls, None)
            self._calls[key] = calls
        if call is None:
            raise Problem("too_fast", 429, calls=self._limit, seconds=MINUTE - second)

    def _start(self, minute: int) -> None:
        for allowance in self._store.records(Allowance):
            # The last minute's stay, for a replica whose clock is behind.
            if allowance.minute < minute - 1:
                self._store.remove_record(Allowance, allowance.id)
        self._minute, self._calls = minute, {}

    def _free_calls(self, key: str, minute: int) -> Iterator[int]:
        size = max(1, self._limit // SHARES)
        for first in range(0, self._limit, size):
            if self._store.add_record(Allowance(f"{key} {minute} {first}", minute)):
                yield from range(first, min(first + size, self._limit))
