"""The people who matter in a life, and the pairs of them who may be one person.

A family tells of one man as "Ken", "my husband" and "Dad". Nothing proves that they are the same,
since a child's father need not be the husband, so they are offered for joining and never joined.
"""

from collections.abc import Callable, Iterator

from graphcore.extract.lexicon.people import is_group, is_kin, roles
from graphcore.extract.milestones import COUPLES, is_partner
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity
from graphcore.model.text import fold
from graphcore.search.lookups import Links
from graphcore.search.views import is_listed

SHARED_LETTERS = 2
"""A teller may be a relative of the same kind whose name begins alike: "Sue" and "Susan"."""


def close_people(graph: Graph, may_name: Callable[[Entity], bool]) -> list[Entity]:
    """The person's relatives, named friends and pets, and whoever else is named in several turns.

    A partner comes first, and then the other relatives.
    """
    turns = graph.index(Links).turns

    def is_close(one: Entity) -> bool:
        if _is_partner(graph, one) or (one.owner_id == SELF and is_kin(one.concept)):
            return not is_group(one)
        is_own = one.owner_id == SELF and (one.kind == "animal" or one.concept in roles())
        return bool(one.proper_name) and (is_own or len(turns(one.id)) > 1)

    close = [one for one in graph.entities.values() if is_listed(one) and is_close(one)]
    return sorted(
        filter(may_name, close),
        key=lambda one: (not _is_partner(graph, one), not is_kin(one.concept), -len(turns(one.id)), one.id),
    )


def likely_pairs(
    graph: Graph, close: list[Entity], may_name: Callable[[Entity], bool]
) -> Iterator[tuple[Entity, Entity]]:
    """A nameless partner or a teller, second in each pair, and whom they may be."""
    partners = [one for one in close if _is_partner(graph, one)]
    named = [one for one in partners if one.proper_name] or [
        one for one in _sweethearts(graph) if may_name(one)
    ]
    for one in (one for one in partners if not one.proper_name):
        spouses = [other for other in partners if other.owner_id == SELF and other is not one]
        others = named or (spouses if one.owner_id != SELF else [])
        yield from ((other, one) for other in others if other.gender in (None, one.gender))
    tellers = {turn.speaker for turn in graph.turns.values() if turn.relationship and turn.speaker}
    for teller in (one for one in close if one.proper_name in tellers):
        start = fold(teller.name)[:SHARED_LETTERS]
        alike = (one for one in close if one.concept == teller.concept and one.proper_name not in tellers)
        yield from ((one, teller) for one in alike if fold(one.proper_name or "").startswith(start))


def _is_partner(graph: Graph, one: Entity) -> bool:
    return is_partner(one.concept, graph.entities.get(one.owner_id or ""))


def _sweethearts(graph: Graph) -> list[Entity]:
    """Those who are known only by a name, and whom the person met or married in a story of a courtship."""
    courtships = (told for told in graph.tellings.values() if told.event_type in COUPLES)
    cores = (graph.relations.get(key) for told in courtships for key in told.relation_ids[:1])
    parties = ((*core.subjects, *core.others) for core in cores if core and SELF in core.subjects)
    people = (graph.entities[key] for key in dict.fromkeys(key for keys in parties for key in keys))
    return [
        one
        for one in people
        if is_listed(one) and one.kind == "person" and one.proper_name and not one.concept
    ]
