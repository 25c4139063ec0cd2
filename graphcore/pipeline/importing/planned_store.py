"""The patient's turns and imported sessions, as the import that is being planned would leave them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from zoneinfo import ZoneInfo

from graphcore.model.by_turn import in_time
from graphcore.model.forgotten import (
    Slot,
)
from graphcore.model.graph import Graph
from graphcore.model.truth import Turn


class PlannedStore:
    """It starts from the graph, and takes each file's changes before the next file is compared."""

    def __init__(self, graph: Graph, basis: Iterable[Slot], zone: ZoneInfo) -> None:
        self.zone = zone
        self.turns = dict(graph.turns)
        stored: dict[str, list[Slot]] = defaultdict(list)
        for slot in sorted(basis, key=in_time):
            if slot.session:
                stored[slot.session].append(slot)
        self.stored = dict(stored)
        """The sessions before the import, by name."""
        self.sessions: dict[str, list[Slot]] = {}
        """The sessions as they will be."""
        self.revised: set[str] = set()
        """The names of the sessions whose stored turns change."""
        self.detached: dict[str, Turn] = {}
        """Stored turns that were taken out of their session, while the planner finds them another."""
        self._by_day: dict[str, dict[str, None]] = defaultdict(dict)
        for name, slots in stored.items():
            self.set_session(name, slots)

    def candidates(self, read: Sequence[Turn]) -> dict[str, list[Slot]]:
        """The imported sessions of the same day, and any that holds one of these ids."""
        days = {(read[0].session or "")[:10], *(str(self.day(turn)) for turn in (read[0], read[-1]))}
        names = [name for day in sorted(days) for name in self._by_day.get(day, ())]
        names += (self.turns[turn.id].session or "" for turn in read if turn.id in self.turns)
        return {name: self.sessions[name] for name in names if name in self.sessions}

    def detach(self, turns: Sequence[Turn]) -> None:
        """Take turns of one session out of it."""
        name, ids = turns[0].session or "", {turn.id for turn in turns}
        if slots := [slot for slot in self.sessions[name] if slot.id not in ids]:
            self.revise(name, slots)
        else:
            del self.sessions[name]

    def revise(self, name: str, slots: list[Slot]) -> None:
        self.set_session(name, slots)
        if name in self.stored:
            self.revised.add(name)

    def set_session(self, name: str, slots: list[Slot]) -> None:
        self.sessions[name] = slots
        self.turns.update({slot.id: slot for slot in slots if isinstance(slot, Turn)})
        for day in (name[:10], str(self.day(slots[0])), str(self.day(slots[-1]))):
            self._by_day[day][name] = None

    def day(self, slot: Slot) -> date:
        return slot.said_at.astimezone(self.zone).date()
