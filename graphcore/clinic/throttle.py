"""Limits the guessing of passwords, for each name and for each address, across all replicas."""

import uuid
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from math import ceil

from graphcore.clinic.settings import ClinicSettings
from graphcore.clinic.words import Problem
from graphcore.model.clinic import Attempt, digest_of
from graphcore.store.interface import ClinicStore

# Enough to tell a clinic's names apart, and too few to give away a password typed in the wrong field.
DIGITS_KEPT = 6


class Throttle:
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
        """Before the password is checked, so that guesses sent all at once count too."""
        attempt = Attempt(uuid.uuid4().hex, _mark(account_id), _mark(address), self._clock())
        if self._has_room_for(attempt):
            self._store.put_record(attempt)
            # Of two replicas that both saw room, at least one now sees the other's.
            if self._has_room_for(attempt):
                return
            self._store.remove_record(Attempt, attempt.id)
        raise Problem("throttled", 429, minutes=ceil(self._settings.throttle_minutes))

    def forgive(self, account_id: str) -> None:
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
