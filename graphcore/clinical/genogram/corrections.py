"""Checks the corrections that change only the genogram, and reads the relatives whom a clinician typed in.

Such a relative is no entity of the graph, so the agent, search and the book never learn of them.
"""

from datetime import UTC, datetime

from graphcore.clinic.translations import Problem
from graphcore.clinical.genogram.family import PLACES
from graphcore.errors import NotFoundError
from graphcore.extract.lexicon.people import role_named
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF, entered_relative_id
from graphcore.model.truth import Correction, in_order_made
from graphcore.model.validation import shown


def entered_relatives(graph: Graph) -> dict[str, Correction]:
    """The `relative` corrections, by the ids of the people whom they add."""
    made = in_order_made(one for one in graph.corrections.values() if one.kind == "relative")
    return {entered_relative_id(one.id): one for one in made}


def check(graph: Graph, correction: Correction) -> None:
    """Refuse a `relative`, `tie` or `sex` correction that cannot apply."""
    for target in set(correction.targets) - {SELF, *entered_relatives(graph)}:
        if target not in graph.entities:
            raise NotFoundError(
                f"This patient has no {shown(target)}: they may have been joined to another or forgotten."
            ).shown_as("gone")
        if graph.entities[target].kind != "person":
            raise Problem("no_person")
    if correction.kind == "relative":
        role = role_named(correction.word or "")
        if not role or role.plural or role.concept not in PLACES:
            raise Problem("unknown_kin")
        if any(
            day and day > graph.local_day(datetime.now(UTC)) for day in (correction.first, correction.last)
        ):
            raise Problem("future_date")
