"""The clinician's summary before a session. It reads stored records, and loads no model."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from graphcore.extract.event_types import SMALL_TALK
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.graph import Graph
from graphcore.model.story import Event, Telling
from graphcore.model.truth import SOURCES_OF_FACT, Flag, Turn
from graphcore.recall.decay import DecaySettings, weights
from graphcore.recall.discretion import is_marked
from graphcore.recall.links import Links, quote, sitting
from graphcore.recall.people import described
from graphcore.recall.plans import due_plans
from graphcore.recall.results import Brief, Line
from graphcore.recall.settings import RecallSettings


class _Subject:
    """An event, or all the events that are one thing happening again, as told up to now."""

    def __init__(self, graph: Graph, told: list[tuple[Event, Telling]], weight_of: dict[str, float]) -> None:
        told = sorted(told, key=lambda pair: in_time(graph.turns[pair[1].turn_id]))
        self.event, self.telling = told[-1]
        self.turns = [graph.turns[telling.turn_id] for _, telling in told]
        self.occasions = len({event.id for event, _ in told})
        self.sittings = len({sitting(graph, turn) for turn in self.turns})
        facts = {graph.relations[core].fact for _, telling in told for core in telling.relation_ids[:1]}
        self.weight = sum(weight_of[fact] for fact in sorted(facts))

    def line(self, graph: Graph) -> Line:
        return Line(
            self.event.summary,
            quote(graph, self.telling),
            self.event.status,
            self.event.id,
            occasions=self.occasions,
            sessions=self.sittings,
            do_not_raise=any(is_marked(graph, turn.id) for turn in self.turns),
        )


def brief(graph: Graph, now: datetime, settings: RecallSettings, decay: DecaySettings | None = None) -> Brief:
    turns = [
        turn for turn in graph.index(ByTurn).turns if turn.role in SOURCES_OF_FACT and turn.said_at <= now
    ]
    subjects = _subjects(graph, turns, weights(graph, now, decay or DecaySettings()))
    lately = _latest(graph, turns, 1, now - timedelta(days=settings.new_days))
    heard = _latest(graph, turns, settings.quiet_sessions, now - timedelta(days=settings.quiet_days))

    new = [s for s in subjects if s.turns[0].id in lately]
    repeated = [s for s in subjects if s.occasions > 1 or s.sittings > 1]
    silent = [s for s in repeated if s.sittings > 1 and s.turns[-1].id not in heard]
    recurring = [s for s in repeated if s.turns[-1].id in heard]
    distressing = [s for s in subjects if s.telling.valence <= settings.distressing_valence]

    def lines(chosen: Iterable[_Subject]) -> tuple[Line, ...]:
        return tuple(subject.line(graph) for subject in list(chosen)[: settings.brief_lines])

    quiet = [*_absent_people(graph, turns, heard), *lines(sorted(silent, key=lambda s: -s.sittings))]
    return Brief(
        day=graph.local_day(now),
        last_session=graph.local_day(turns[-1].said_at) if turns else None,
        flags=_open_flags(graph),
        new=lines(sorted(new, key=lambda s: -abs(s.telling.valence))),
        recurring=lines(sorted(recurring, key=lambda s: -s.weight)),
        distressing=lines(sorted(distressing, key=lambda s: s.telling.valence * s.weight)),
        due=tuple(due_plans(graph, now, settings)[: settings.brief_lines]),
        quiet=tuple(sorted(quiet, key=lambda line: -line.sessions)[: settings.brief_lines]),
    )


def _open_flags(graph: Graph) -> tuple[Flag, ...]:
    waiting = (flag for flag in graph.flags.values() if flag.acknowledged_at is None)
    return tuple(sorted(waiting, key=lambda flag: (not flag.past, flag.said_at, flag.id), reverse=True))


def _subjects(graph: Graph, turns: list[Turn], weight_of: dict[str, float]) -> list[_Subject]:
    """The latest told first."""
    links = graph.index(Links)
    groups = defaultdict(list)
    for turn in reversed(turns):
        for telling in links.tellings(turn.id):
            event = links.event(telling.id)
            if event and event.event_type != SMALL_TALK:
                groups[event.pattern or event.id].append((event, telling))
    return [_Subject(graph, told, weight_of) for told in groups.values()]


def _latest(graph: Graph, turns: list[Turn], sessions: int, since: datetime) -> set[str]:
    """The turns of the last sessions, and all since that time."""
    last = list(dict.fromkeys(sitting(graph, turn) for turn in reversed(turns)))[:sessions]
    return {turn.id for turn in turns if turn.said_at >= since or sitting(graph, turn) in last}


def _absent_people(graph: Graph, turns: list[Turn], heard: set[str]) -> list[Line]:
    links = graph.index(Links)
    said = {turn.id for turn in turns}
    found = []
    for person in sorted(graph.entities.values(), key=lambda entity: entity.id):
        turn_ids = links.turns(person.id) & said if person.kind == "person" else set()
        sessions = len({sitting(graph, graph.turns[turn_id]) for turn_id in turn_ids})
        if sessions > 1 and turn_ids.isdisjoint(heard):
            last = max((graph.turns[turn_id] for turn_id in turn_ids), key=in_time)
            words = quote(graph, links.mention(person.id, last.id))
            name = described(graph, person, graph.profile.language or "en")
            found.append(Line(name, words, sessions=sessions, do_not_raise=is_marked(graph, last.id)))
    return found
