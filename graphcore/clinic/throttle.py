"""Limits the guessing of passwords, for each account and for each address."""

import time
from collections import deque
from collections.abc import Callable
from math import ceil
from threading import Lock
from typing import NamedTuple

from graphcore.clinic.settings import ClinicSettings
from graphcore.clinic.words import Problem


class _Attempt(NamedTuple):
    at: float
    account_id: str
    address: str


class Throttle:
    def __init__(self, settings: ClinicSettings, clock: Callable[[], float] = time.monotonic) -> None:
        self._settings = settings
        self._clock = clock
        self._attempts: deque[_Attempt] = deque()
        self._lock = Lock()

    def count(self, account_id: str, address: str) -> None:
        """Before the password is checked, so that guesses sent all at once count too."""
        settings, now = self._settings, self._clock()
        with self._lock:
            while self._attempts and now - self._attempts[0].at >= settings.throttle_minutes * 60:
                self._attempts.popleft()
            if (
                sum(one.account_id == account_id for one in self._attempts) >= settings.attempts_per_account
                or sum(one.address == address for one in self._attempts) >= settings.attempts_per_address
            ):
                raise Problem("throttled", 429, minutes=ceil(settings.throttle_minutes))
            self._attempts.append(_Attempt(now, account_id, address))

    def forgive(self, account_id: str) -> None:
        with self._lock:
            self._attempts = deque(one for one in self._attempts if one.account_id != account_id)
