"""Live conversations over a `Memory`: their sessions, their clock, and what to say when it fails."""

import hashlib
import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import takewhile
from threading import Lock

from graphcore.actions.access import Access, Message
from graphcore.actions.failures import failure_text
from graphcore.actions.quiet import Clock, QuietWork
from graphcore.actions.slots import Slots, slots
from graphcore.errors import InputError, LifeweaveError, ModelError, NotFoundError
from graphcore.memory import Memory
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.truth import RiskKind
from graphcore.safety.screen import screen

SESSION_PREFIX = "chat "

_opening = Lock()


def wall_clock() -> datetime:
    return datetime.now(UTC)


class Conversations:
    """All that a turn needs is read from the store, so any replica can take the next one."""

    def __init__(self, memory: Memory, access: Access, clock: Clock = wall_clock) -> None:
        self.memory = memory
        self.access = access
        self._clock = clock
        self._quiet_gap = timedelta(minutes=memory.settings.chat.quiet_minutes)
        self._quiet = QuietWork(self._consolidate, clock)

    def close(self) -> None:
        self._quiet.close()

    def hear(self, message: Message, question: str | None = None) -> RiskKind | None:
        """Store and screen the message, after the bot's own `question` that it answers."""
        patient, now = self.memory.patient(message.patient_id), self._clock()
        turn_id, is_new, session = self._place(message, now)
        self._quiet.schedule(message.patient_id, now + self._quiet_gap)
        turns = [{"text": message.text, "turn_id": turn_id}]
        if question and is_new:
            turns.insert(0, {"text": question, "turn_id": f"before:{turn_id}", "role": "agent"})
        try:
            risk = patient.add_many({**turn, "said_at": now, "session": session} for turn in turns)[-1].risk
        except ModelError:
            # The turn is stored and flagged all the same, and a crisis reply comes before an apology.
            safety = self.memory.settings.safety
            risk = patient.view(lambda g: screen(g, g.turns[turn_id], None, past=False, settings=safety))
            if risk is None:
                raise
        return risk.kind if risk else None

    def reply(self, message: Message) -> str:
        """The same message gets the same reply."""
        turn_id, is_new, _ = self._place(message, self._clock())
        if is_new:
            # No reply is chosen for a turn that has not been screened.
            self.hear(message)
        reply = self.memory.patient(message.patient_id).reply(turn_id, now=self._clock())
        if reply.failed:
            raise ModelError("The language models cannot be loaded.")
        return reply.text

    def rank(self, message: Message, candidates: list[str]) -> list[float]:
        return self.memory.patient(message.patient_id).rank(candidates, now=self._clock())

    def slots(self, patient_id: str, risk: RiskKind | None) -> Slots:
        patient = self.memory.patient(patient_id)
        return patient.view(lambda graph: slots(graph, risk, self._clock(), self.memory.settings))

    def consolidate_soon(self, patient_id: str) -> None:
        self._quiet.schedule(patient_id, self._clock())

    def failure_reply(self, patient_id: str | None) -> str:
        """With the patient's language and numbers, if the store can still tell them."""
        safety = self.memory.settings.safety
        if patient_id is not None:
            with suppress(LifeweaveError):
                profile = self.memory.patient(patient_id).view(lambda graph: graph.profile)
                return failure_text(profile.language, profile.country, safety)
        return failure_text(settings=safety)

    def store_answers(self) -> bool:
        try:
            self.memory.patient_of_link("")
        except LifeweaveError:
            return False
        return True

    def _place(self, message: Message, now: datetime) -> tuple[str, bool, str]:
        """The message's turn id, whether that turn is new, and the session that is open now."""
        fresh = f"{SESSION_PREFIX}{now.astimezone(UTC):%Y-%m-%d %H:%M:%S}"

        def place(graph: Graph) -> tuple[str, bool, str]:
            turn_id = _turn_id(graph, message)
            latest = reversed(graph.index(ByTurn).turns)
            sessions = (
                t.session or "" for t in takewhile(lambda t: now - t.said_at < self._quiet_gap, latest)
            )
            session = next((name for name in sessions if name.startswith(SESSION_PREFIX)), fresh)
            return turn_id, turn_id not in graph.turns, session

        try:
            return self.memory.patient(message.patient_id).view(place)
        except NotFoundError:
            return message.id, True, fresh

    def _consolidate(self, patient_id: str) -> None:
        # The patient may have been erased meanwhile.
        with suppress(NotFoundError):
            self.memory.patient(patient_id).consolidate()


def _turn_id(graph: Graph, message: Message) -> str:
    """The message's id. A client that uses it again for other words has still said those words."""
    stored = graph.turns.get(message.id)
    if stored is None or (stored.text, stored.role) == (message.text, "patient"):
        return message.id
    return f"{message.id}~{hashlib.sha256(message.text.encode()).hexdigest()[:12]}"


def stock_conversations() -> Conversations:
    """Those of a stock action server, on the store that LIFEWEAVE_STORE names. A failure is tried again."""
    with _opening:
        return _open_stock()


@cache
def _open_stock() -> Conversations:
    if not (store := os.environ.get("LIFEWEAVE_STORE")):
        raise InputError("Set LIFEWEAVE_STORE for the action server, to a file or a bolt:// address.")
    return Conversations(Memory.open(store), Access.from_variables())
