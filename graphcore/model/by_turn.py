"""Each turn's units, relations, tellings and flags, and the turns in order of time."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from operator import attrgetter

from graphcore.model.forgotten import Forgotten
from graphcore.model.graph import Graph, Record
from graphcore.model.personal import Relation, Unit
from graphcore.model.story import Telling
from graphcore.model.truth import Flag, Turn, gravest_first

in_time = attrgetter("said_at", "arrival")

CLOCK_SKEW = timedelta(minutes=15)
"""A turn that is dated at most so far ahead was stored by a machine whose clock is faster."""


class ByTurn:
    """An index of the turns in order of time, and of each turn's units, relations, tellings and flags."""

    def __init__(self, graph: Graph) -> None:
        self.turns: list[Turn] = []
        """In order of (`said_at`, arrival)."""
        self.next_arrival = 0
        self._units: dict[str, list[Unit]] = defaultdict(list)
        self._tellings: dict[str, dict[str, Telling]] = defaultdict(dict)
        self._relations: dict[str, dict[str, Relation]] = defaultdict(dict)
        self._flags: dict[str, dict[str, Flag]] = defaultdict(dict)

    def update(self, records: Sequence[Record]) -> None:
        turns = []
        for record in records:
            if type(record) is Unit:
                self._units[record.turn_id].append(record)
            elif type(record) is Relation:
                self._relations[record.turn_id][record.id] = record
            elif type(record) is Telling:
                self._tellings[record.turn_id][record.id] = record
            elif type(record) is Flag:
                self._flags[record.turn_id][record.id] = record
            elif type(record) is Turn:
                turns.append(record)
                self.next_arrival = max(self.next_arrival, record.arrival + 1)
            elif type(record) is Forgotten:
                self.next_arrival = max(self.next_arrival, record.arrival + 1)
        if not self.turns:
            self.turns += sorted(turns, key=in_time)
            return
        for turn in turns:
            place = bisect_left(self.turns, in_time(turn), key=in_time)
            replaces = place < len(self.turns) and self.turns[place].id == turn.id
            self.turns[place : place + replaces] = [turn]

    def units(self, turn_id: str) -> list[Unit]:
        return sorted(self._units.get(turn_id, ()), key=attrgetter("start"))

    def relations(self, turn_id: str) -> list[Relation]:
        return sorted(self._relations.get(turn_id, {}).values(), key=attrgetter("order"))

    def tellings(self, turn_id: str) -> list[Telling]:
        return sorted(self._tellings.get(turn_id, {}).values(), key=attrgetter("start"))

    def flags(self, turn_id: str) -> list[Flag]:
        """The turn's flags, the gravest first."""
        return gravest_first(self._flags.get(turn_id, {}).values())

    def before(self, turn: Turn) -> Turn | None:
        return next(iter(self.last_before(turn, 1)), None)

    def last_before(self, turn: Turn, count: int) -> list[Turn]:
        place = bisect_left(self.turns, in_time(turn), key=in_time)
        return self.turns[max(0, place - count) : place]

    def first_after(self, turn: Turn, count: int) -> list[Turn]:
        place = bisect_right(self.turns, in_time(turn), key=in_time)
        return self.turns[place : place + count]

    def live_time(self, now: datetime) -> datetime:
        """The time to give a turn that is said now.

        It is never before a turn that a machine with a slightly faster clock has just stored.
        """
        place = bisect_right(self.turns, now + CLOCK_SKEW, key=attrgetter("said_at"))
        return max(now, self.turns[place - 1].said_at) if place else now
