"""Work that waits until a patient has gone quiet."""

from collections.abc import Callable
from datetime import datetime
from threading import Condition, Thread

from graphcore.actions.failures import log_failure

Clock = Callable[[], datetime]

LOOK_SECONDS = 5.0
LAST_WORK_SECONDS = 10.0


class QuietWork:
    """Runs `work` for each patient whose time has come, one at a time and off the turn's path."""

    def __init__(self, work: Callable[[str], object], clock: Clock) -> None:
        self._work = work
        self._clock = clock
        self._due: dict[str, datetime] = {}
        self._closing = False
        self._changed = Condition()
        self._thread = Thread(target=self._run, name="consolidate", daemon=True)
        self._thread.start()

    def schedule(self, patient_id: str, due: datetime) -> None:
        """This replaces the patient's earlier time."""
        with self._changed:
            self._due[patient_id] = due
            self._changed.notify()

    def close(self) -> None:
        """A stop ends every session, so the waiting work is done now, for as long as a stop can wait."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join(LAST_WORK_SECONDS)
        with self._changed:
            self._due.clear()

    def _run(self) -> None:
        while (patient_id := self._next()) is not None:
            try:
                self._work(patient_id)
            except Exception as error:
                log_failure("Consolidating", error)

    def _next(self) -> str | None:
        with self._changed:
            while True:
                first = min(self._due, key=self._due.__getitem__, default=None)
                if first is not None and (self._closing or self._due[first] <= self._clock()):
                    del self._due[first]
                    return first
                if self._closing:
                    return None
                self._changed.wait(LOOK_SECONDS)
