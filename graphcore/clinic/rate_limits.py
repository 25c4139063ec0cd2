"""Limits on the calls of a staff token and on password guesses. Both hold across all replicas."""

import time
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from math import ceil
from threading import Lock

from graphcore.clinic.settings import ClinicSettings
from graphcore.clinic.translations import Problem
from graphcore.model.clinic import Allowance, Attempt, digest_of
from graphcore.store.interface import ClinicStore

MINUTE = 60
SHARES = 60

# Digits of a digest: enough to tell names apart, too few to give away a password typed in the wrong field.
DIGITS_KEPT = 6


class TokenRateLimit:
    """Limits a token's calls in each minute of the clock.

    A process reserves the minute's calls from the store a share at a time, so most calls need no write.
    While the store is locked it takes a share without reserving it, so the limit then holds for each process.
    """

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
        """Count one call, or raise a `Problem` if the token has used up this minute's."""
        key, (minute, second) = digest_of(token), divmod(int(self._clock()), MINUTE)
        with self._lock:
            if minute != self._minute:
                self._start(minute)
            # It is taken out while in use: if the store fails, the ended generator must not be kept.
            calls = self._calls.pop(key, None) or self._free_calls(key, minute)
            call = next(calls, None)
            self._calls[key] = calls
        if call is None:
            raise Problem("too_fast", 429, calls=self._limit, seconds=MINUTE - second)

    def _start(self, minute: int) -> None:
        with self._store.unless_locked():
            for allowance in self._store.records(Allowance):
                # The last minute's stay, for a replica whose clock is behind.
                if allowance.minute < minute - 1:
                    self._store.remove_record(Allowance, allowance.id)
        self._minute, self._calls = minute, {}

    def _free_calls(self, key: str, minute: int) -> Iterator[int]:
        """Yield once for each call that this process may make, reserving a share whenever it runs out."""
        size = max(1, self._limit // SHARES)
        for first in range(0, self._limit, size):
            if self._reserve(Allowance(f"{key} {minute} {first}", minute)):
                yield from range(first, min(first + size, self._limit))

    def _reserve(self, share: Allowance) -> bool:
        with self._store.unless_locked():
            return self._store.add_record(share)
        return self._store.find_record(Allowance, share.id) is None


class LoginThrottle:
    """Limits wrong passwords, for each account name and for each client address."""

    def __init__(
        self,
        store: ClinicStore,
        settings: ClinicSettings,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self._store = store
        self._settings = settings
        self._clock = clock

    def count(self, account_id: str, address: str) -> None:
        """Count an attempt, or raise a `Problem` if there were too many.

        Call it before checking the password, so that guesses sent all at once count too.
        """
        attempt = Attempt(uuid.uuid4().hex, _mark(account_id), _mark(address), self._clock())
        if self._has_room_for(attempt):
            self._store.put_record(attempt)
            # Of two replicas that both saw room, at least one now sees the other's.
            if self._has_room_for(attempt):
                return
            self._store.remove_record(Attempt, attempt.id)
        raise Problem("throttled", 429, minutes=ceil(self._settings.throttle_minutes))

    def forgive(self, account_id: str) -> None:
        """Clear the account's attempts, after a right password."""
        for attempt in self._store.records(Attempt):
            if attempt.name == _mark(account_id):
                self._store.remove_record(Attempt, attempt.id)

    def _has_room_for(self, new: Attempt) -> bool:
        others = []
        for attempt in self._store.records(Attempt):
            if new.at - attempt.at >= timedelta(minutes=self._settings.throttle_minutes):
                self._store.remove_record(Attempt, attempt.id)
            elif attempt.id != new.id:
                others.append(attempt)
        return (
            sum(one.name == new.name for one in others) < self._settings.attempts_per_account
            and sum(one.address == new.address for one in others) < self._settings.attempts_per_address
        )


def _mark(text: str) -> str:
    return digest_of(text)[:DIGITS_KEPT]
