"""A server's background work: consolidation and retention, one job at a time in a thread of its own."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial
from threading import Condition, Thread
from typing import NamedTuple

from graphcore.actions.admission import last_chatted
from graphcore.actions.failures import log_failure
from graphcore.actions.metrics import UPKEEP_RUN
from graphcore.errors import NotFoundError
from graphcore.memory import Memory
from graphcore.pipeline.derive import RULES

Clock = Callable[[], datetime]

LOOK_SECONDS = 1.0
LAST_WORK_SECONDS = 10.0
FIRST_SWEEP = timedelta(minutes=1)
BETWEEN_SWEEPS = timedelta(minutes=5)
BETWEEN_RETENTIONS = timedelta(hours=1)
# What looked like a goodbye may be followed by more.
AFTER_GOODBYE = timedelta(seconds=5)

logger = logging.getLogger(__name__)


class _Due(NamedTuple):
    at: datetime
    asked: bool = False
    """A goodbye asked for it, so it need not wait for the session to go quiet."""


class Upkeep:
    """Consolidates each patient who has gone quiet, and forgets what is past the retention period.

    The store knows who is waiting, so a sweep finds those whom a crash or another replica left.
    """

    def __init__(self, memory: Memory, clock: Clock) -> None:
        self._memory = memory
        self._clock = clock
        self._quiet_gap = timedelta(minutes=memory.settings.chat.quiet_minutes)
        self._next_sweep = clock() + min(FIRST_SWEEP, self._quiet_gap)
        self._retained: datetime | None = None
        self._due: dict[str, _Due] = {}
        self._closing = False
        self._changed = Condition()
        self._thread = Thread(target=self._run, name="upkeep", daemon=True)
        self._thread.start()

    def note_message(self, patient_id: str, said_at: datetime) -> None:
        """Put the patient's consolidation off until their session has gone quiet."""
        with self._changed:
            self._due[patient_id] = _Due(said_at + self._quiet_gap)

    def consolidate_soon(self, patient_id: str) -> None:
        with self._changed:
            self._due[patient_id] = _Due(self._clock() + AFTER_GOODBYE, asked=True)

    def close(self) -> None:
        """Do the waiting consolidations now, for up to `LAST_WORK_SECONDS`, and stop."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join(LAST_WORK_SECONDS)
        with self._changed:
            self._due.clear()

    def _run(self) -> None:
        while job := self._next():
            job()

    def _next(self) -> Callable[[], None] | None:
        """Wait until a job is due, and return it. None once the server is closing and no job is left."""
        with self._changed:
            while True:
                now, first = self._clock(), min(self._due, key=self._due.__getitem__, default=None)
                if first is not None and (self._closing or self._due[first].at <= now):
                    return partial(self._consolidate, first, self._due.pop(first).asked or self._closing)
                if self._closing:
                    return None
                if now >= self._next_sweep:
                    self._next_sweep = now + min(BETWEEN_SWEEPS, self._quiet_gap)
                    return self._sweep
                self._changed.wait(LOOK_SECONDS)

    def _sweep(self) -> None:
        """Finish deleting media, schedule the consolidations that are due, and apply retention."""
        now = self._clock()
        with _counted("sweep"):
            self._memory.media.tidy()
            waiting = self._memory.unconsolidated()
            with self._changed:
                self._due = dict.fromkeys(waiting, _Due(now)) | self._due
        if self._retained is None or now - self._retained >= BETWEEN_RETENTIONS:
            with _counted("retention"):
                forgotten = sum(expiry.forgotten for expiry in self._memory.apply_retention(now=now))
                self._retained = now
                if forgotten:
                    logger.warning("Turns past the retention period were forgotten: %d.", forgotten)

    def _consolidate(self, patient_id: str, at_once: bool) -> None:
        # The patient may have been erased meanwhile, or be talking to another replica.
        with _counted("consolidation"), suppress(NotFoundError):
            patient = self._memory.patient(patient_id)
            profile, last = patient.view(
                lambda graph: (graph.profile, last_chatted(graph, self._clock(), self._quiet_gap))
            )
            if last and not at_once:
                self.note_message(patient_id, last.said_at)
            elif profile.provisional or profile.derived_with != RULES:
                patient.consolidate()


@contextmanager
def _counted(job: str) -> Iterator[None]:
    """Count the job's outcome, and log a failure instead of raising it. The next sweep tries again."""
    try:
        yield
    except Exception as error:
        log_failure(f"The background {job}", error)
        UPKEEP_RUN.labels(job, "failed").inc()
    else:
        UPKEEP_RUN.labels(job, "done").inc()
