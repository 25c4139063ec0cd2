"""What some turns changed on the face sheet: the facts that they added, replaced or ended."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import Literal

from msgspec import Struct

from graphcore.claims.resolver import Holding
from graphcore.claims.standing import ClaimIndex, standing, topic_of
from graphcore.clinic.translations import words
from graphcore.clinical.face_sheet import answers_about_safety
from graphcore.model.claims import Claim, Field
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.parse import Language
from graphcore.search.lookups import describe_entity
from graphcore.search.views import is_listed


class Change(Struct, frozen=True):
    """One change to the face sheet."""

    field: Field
    kind: Literal["new", "changed", "ended"]
    value: str
    """The value that now holds, or that has ended. For a death, the person."""
    before: str = ""
    """The value that it replaced."""
    disputed: bool = False


def sheet_changes(graph: Graph, turn_ids: Collection[str], now: datetime) -> Iterator[tuple[Claim, Change]]:
    """Each change, with the claim in those turns that made it. Of other people, only deaths count."""
    by_turn = graph.index(ClaimIndex).by_turn
    topics = {topic_of(graph.claims[one]) for turn_id in turn_ids for one in by_turn.get(turn_id, ())}
    for holder_id, field in sorted(topics):
        if field == "goal" or (holder_id == SELF) == (field == "died"):
            continue
        if holder_id != SELF and not is_listed(graph.entities[holder_id]):
            continue
        holdings = standing(graph, holder_id, field, now).holdings
        replaced = {held.replaces for held in holdings}
        for held in holdings:
            if held.state == "current":
                claim, change = held.heard[0].claim, _begun(graph, held)
            elif answers_about_safety(graph, held):
                continue
            elif held.state == "past" and held not in replaced and (ending := _ending(held)):
                claim, change = ending, Change(field, "ended", held.text)
            else:
                continue
            if claim.turn_id in turn_ids and change.value and not _is_supposed(graph, claim):
                yield claim, change


def change_labels(changes: Iterable[Change], language: Language, quoted: str = "") -> list[str]:
    """What to print beside the `quoted` words that made the changes. It does not repeat a value in them."""
    texts = words(language)

    def label(change: Change) -> str:
        kind = "replaced" if change.kind == "changed" and change.value in quoted else change.kind
        template = texts["brief"]["died" if change.field == "died" else f"fact_{kind}"]
        return template.format(field=texts["fields"][change.field], value=change.value, before=change.before)

    return list(dict.fromkeys(map(label, changes)))


def _begun(graph: Graph, held: Holding) -> Change:
    claim = held.named_by
    if claim.field == "died":
        person, language = graph.entities[claim.holder_id], graph.profile.language or "en"
        name = describe_entity(graph, person, language, with_death=False)
        return Change("died", "new", name, disputed=held.is_disputed)
    before = next((one.text for one in held.history if one.text != held.text), "")
    return Change(claim.field, "changed" if before else "new", held.text, before, held.is_disputed)


def _ending(held: Holding) -> Claim | None:
    """The claim that it is over, also if nobody had said that it held: "I've given up smoking"."""
    return held.ended_by or next((one.claim for one in held.heard if one.claim.state == "ended"), None)


def _is_supposed(graph: Graph, claim: Claim) -> bool:
    """Whether the claim was read in a fear or a wish. The brief then shows the words with no label."""
    relation = graph.relations.get(claim.relation_id or "")
    return relation is not None and relation.status == "hypothetical" and relation.modality != "belief"
