"""Remembers what was read from each turn's words, so that a page need not read a long history again."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from graphcore.model.graph import Graph, Record
from graphcore.model.truth import Correction, Turn

Result = TypeVar("Result")


class Readings:
    """An index that is filled as it is asked. A change to a turn's records drops that turn's readings."""

    def __init__(self, graph: Graph) -> None:
        self._by_turn: dict[str, dict[tuple[str, Turn | None], Any]] = defaultdict(dict)

    def update(self, records: Sequence[Record]) -> None:
        for record in records if self._by_turn else ():
            if type(record) is Correction:
                self._by_turn.clear()
            self._by_turn.pop(getattr(record, "turn_id", record.id), None)

    def of(self, name: str, before: Turn | None, turn: Turn, read: Callable[[], Result]) -> Result:
        """The reading of that name. It may depend on the turn before."""
        known = self._by_turn[turn.id]
        if (name, before) not in known:
            known[name, before] = read()
        return cast(Result, known[name, before])
