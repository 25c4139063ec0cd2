"""The date and the theme that a carer gave an entered story.

They are stored as `redate` and `retheme` corrections. Unlike other corrections they are read before any
tellings are compared, because they are part of the story: two sons' births differ only by the years typed.
"""

from collections.abc import Sequence
from typing import NamedTuple

from graphcore.model.graph import Graph, Record
from graphcore.model.story import Telling
from graphcore.model.text import fold
from graphcore.model.time import When
from graphcore.model.truth import Correction
from graphcore.story.corrections import is_topic_id, names_story, story_corrections, telling_of
from graphcore.time.years import interval_label


class Entered(NamedTuple):
    when: When | None = None
    order: int = -1
    """Counts the dates as they were given. Of two in one event, the later holds."""
    is_confirmed: bool = False
    """The carer has said that its date is right, though it lies outside the life."""
    theme: str | None = None
    """A key that the stories of one theme share."""


NOTHING_ENTERED = Entered()


class EnteredIndex:
    """What was entered for each telling, worked out again whenever a correction or a telling changes."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._found: dict[str, Entered] | None = None

    def update(self, records: Sequence[Record]) -> None:
        if any(type(record) in (Correction, Telling) for record in records):
            self._found = None

    def by_telling(self) -> dict[str, Entered]:
        if (found := self._found) is None:
            found = self._found = _entered(self._graph)
        return found


def entered_for(graph: Graph, telling_id: str) -> Entered:
    return graph.index(EnteredIndex).by_telling().get(telling_id, NOTHING_ENTERED)


def _entered(graph: Graph) -> dict[str, Entered]:
    found: dict[str, Entered] = {}
    edits = (one for one in story_corrections(graph) if one.kind in ("redate", "retheme", "confirm"))
    for order, edit in enumerate(one for one in edits if names_story(graph, one.targets)):
        name = (edit.name or "").strip()
        for telling_id in map(telling_of, edit.targets):
            known = found.get(telling_id, NOTHING_ENTERED)
            if edit.kind == "redate":
                label = interval_label(When(edit.first, edit.last, "corrected"))
                when = When(edit.first, edit.last, "corrected", label)
                found[telling_id] = known._replace(when=when, order=order, is_confirmed=False)
            elif edit.kind == "confirm":
                found[telling_id] = known._replace(is_confirmed=True)
            elif is_topic_id(name):
                theme = found.get(telling_of(name), NOTHING_ENTERED).theme
                found[telling_id] = known._replace(theme=theme or name)
            else:
                found[telling_id] = known._replace(theme=fold(name))
    return found
