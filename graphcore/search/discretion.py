"""Decides which of a patient's words an agent may bring up unprompted.

Replies, Rasa slots and the prompt context all use these checks, so they withhold the same things.
"""

from collections.abc import Iterator
from itertools import islice

from graphcore.extract.event_types import EVENT_TYPES, may_be_trauma
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.graph import Graph
from graphcore.model.ids import kind_of, turn_of
from graphcore.model.lead_in import lead_in
from graphcore.model.sessions import same_session
from graphcore.model.truth import Turn
from graphcore.search.lookups import Links

PRIVATE_TURNS_AFTER = 3
"""A private subject also covers this many of the patient's next turns, which may continue it unnamed."""


def may_quote(graph: Graph, turn_id: str) -> bool:
    """Whether the turn is the patient's own, and neither holds nor continues a private subject.

    A risk disclosure, a trauma and anything marked do-not-raise are private. Nor may an agent repeat what a
    clinician has marked as false.
    """
    turn = graph.turns[turn_id]
    if turn.role != "patient" or _follows_flag(graph, turn):
        return False
    if any(unit.is_false for unit in graph.index(ByTurn).units(turn_id)):
        return False
    thread = islice(_thread_ending_at(graph, turn), 1 + PRIVATE_TURNS_AFTER)
    return not any(tells_trauma(graph, one.id) or is_do_not_raise(graph, one.id) for one in thread)


def may_name(graph: Graph, entity_id: str) -> bool:
    """Whether the patient has mentioned this person, place or thing in a turn that may be quoted."""
    return any(may_quote(graph, turn_id) for turn_id in graph.index(Links).turns(entity_id))


def is_do_not_raise(graph: Graph, turn_id: str) -> bool:
    """Whether the turn mentions an event, a topic or an entity that is marked do-not-raise."""
    links, targets = graph.index(Links), _do_not_raise_targets(graph)
    return (
        not links.entities(turn_id).isdisjoint(targets)
        # The mark stays on the turn even if no event is found in it any more.
        or any(kind_of(target) == "event" and turn_of(target) == turn_id for target in targets)
        or any(one.do_not_raise or graph.topics[one.topic_id].do_not_raise for one in links.events(turn_id))
    )


def _thread_ending_at(graph: Graph, turn: Turn) -> Iterator[Turn]:
    """Yield the turn, then the patient's earlier turns that it may continue, the latest first.

    A turn continues the one before it unless it brings a time or a new person: "We never spoke of it".
    It always continues one whose sentence it finishes.
    """
    by_turn, links = graph.index(ByTurn), graph.index(Links)
    yield turn
    earlier = by_turn.before(turn)
    while earlier and same_session(graph, earlier, turn):
        if earlier.role == "patient":
            before = lead_in(graph, turn.id)
            newcomers = links.entities(turn.id) - links.entities(earlier.id)
            timed = any(r.when and r.when.source != "inferred" for r in by_turn.relations(turn.id))
            is_new = timed or any(graph.entities[entity_id].kind == "person" for entity_id in newcomers)
            if is_new and not (before and before.turn_id == earlier.id):
                return
            yield (turn := earlier)
        earlier = by_turn.before(earlier)


def tells_trauma(graph: Graph, turn_id: str) -> bool:
    """Whether the turn tells of an event that is a trauma, or has words that may be about one."""
    from graphcore.story.mentions import odds_of  # Deferred, so that the brief starts without numpy.

    links = graph.index(Links)
    return any(EVENT_TYPES[event.event_type].trauma for event in links.events(turn_id)) or any(
        may_be_trauma(odds_of(telling).tolist()) for telling in links.tellings(turn_id)
    )


def _do_not_raise_targets(graph: Graph) -> set[str]:
    return {
        target
        for edit in graph.corrections.values()
        if edit.kind == "do_not_raise"
        for target in edit.targets
    }


def flagged_turns(graph: Graph) -> Iterator[Turn]:
    """The turns with a risk flag that no clinician has marked as a false alarm."""
    flags = (flag for flag in graph.flags.values() if not flag.false_alarm)
    return (graph.turns[flag.turn_id] for flag in flags if flag.turn_id in graph.turns)


def _follows_flag(graph: Graph, turn: Turn) -> bool:
    """Whether the turn is flagged, or follows a flagged turn in its session and so may give its details."""
    return any(
        in_time(earlier) <= in_time(turn) and same_session(graph, earlier, turn)
        for earlier in flagged_turns(graph)
    )
