"""The clinician's summary before a session: what is new, recurring, distressing, due and gone quiet.

It reads stored records only, and loads no model.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import cache, partial
from itertools import islice
from operator import attrgetter, itemgetter
from typing import TypeVar

from graphcore.extract.event_types import SMALL_TALK
from graphcore.extract.lexicon.people import is_group
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.graph import Graph, Record
from graphcore.model.personal import Relation
from graphcore.model.sessions import session_of
from graphcore.model.story import Event, Telling
from graphcore.model.truth import SOURCES_OF_FACT, Turn, gravest_first
from graphcore.search.decay import DecaySettings, weights
from graphcore.search.discretion import is_do_not_raise
from graphcore.search.lines import line_of
from graphcore.search.lookups import Links, describe_entity, quote
from graphcore.search.results import Brief, Line
from graphcore.search.settings import RecallSettings
from graphcore.search.views import is_listed

Entry = TypeVar("Entry", tuple[date, str], tuple[datetime, str])


class _Subject:
    """One event, all the occasions of a recurring one, or the remarks that state one fact."""

    def __init__(self, event: Event | None, telling: Telling) -> None:
        self.event, self.telling = event, telling
        """The latest telling, and its event."""
        self.tellings: list[Telling] = []
        """All its tellings, the latest first."""
        self.occasions: set[str] = set()
        self.sessions: set[str] = set()

    def weight(self, graph: Graph, weight_of: dict[str, float]) -> float:
        """The summed weights, after decay, of the main facts of its tellings."""
        facts = {graph.relations[core].fact for telling in self.tellings for core in telling.relation_ids[:1]}
        return sum(weight_of[fact] for fact in sorted(facts))

    def line(self, graph: Graph) -> Line:
        told = self.event or graph.relations[self.telling.relation_ids[0]]
        return Line(
            (self.event or self.telling).summary,
            quote(graph, self.telling),
            told.status,
            self.event.id if self.event else None,
            occasions=len(self.occasions),
            sessions=len(self.sessions),
            do_not_raise=any(
                is_do_not_raise(graph, turn_id) for turn_id in {one.turn_id for one in self.tellings}
            ),
        )


def brief(graph: Graph, now: datetime, settings: RecallSettings, decay: DecaySettings) -> Brief:
    """Summarise what had been said by `now`."""
    turns = [
        turn for turn in graph.index(ByTurn).turns if turn.role in SOURCES_OF_FACT and turn.said_at <= now
    ]
    session_by_turn = {turn.id: session_of(graph, turn) for turn in turns}
    subjects, weight_of = _subjects(graph, session_by_turn), weights(graph, now, decay)
    newest_turns = _recent_turn_ids(turns, session_by_turn, 1, now - timedelta(days=settings.new_days))
    recent_turns = _recent_turn_ids(
        turns, session_by_turn, settings.quiet_sessions, now - timedelta(days=settings.quiet_days)
    )

    new = [s for s in subjects if s.tellings[-1].turn_id in newest_turns]
    repeated = [s for s in subjects if len(s.occasions) > 1 or len(s.sessions) > 1]
    silent = [s for s in repeated if len(s.sessions) > 1 and s.telling.turn_id not in recent_turns]
    recurring = [s for s in repeated if s.telling.turn_id in recent_turns]
    distressing = [s for s in subjects if s.telling.valence <= settings.distressing_valence]

    def lines(chosen: Iterable[_Subject]) -> tuple[Line, ...]:
        return tuple(subject.line(graph) for subject in list(chosen)[: settings.brief_lines])

    absent = islice(_absent_people(graph, session_by_turn, recent_turns), settings.brief_lines)
    quiet = [*absent, *lines(sorted(silent, key=lambda s: -len(s.sessions)))]
    return Brief(
        day=graph.local_day(now),
        last_session=graph.local_day(turns[-1].said_at) if turns else None,
        flags=tuple(gravest_first(flag for flag in graph.flags.values() if flag.acknowledged_at is None)),
        new=lines(sorted(new, key=lambda s: -abs(s.telling.valence))),
        recurring=lines(sorted(recurring, key=lambda s: -s.weight(graph, weight_of))),
        distressing=lines(sorted(distressing, key=lambda s: s.telling.valence * s.weight(graph, weight_of))),
        due=tuple(due_plans(graph, now, settings)[: settings.brief_lines]),
        quiet=tuple(sorted(quiet, key=lambda line: -line.sessions)[: settings.brief_lines]),
    )


def _subjects(graph: Graph, session_by_turn: dict[str, str]) -> list[_Subject]:
    """Group the tellings into subjects, the last told first. `session_by_turn` is in the order said."""
    links = graph.index(Links)
    subjects: dict[str, _Subject] = {}
    for turn_id in reversed(session_by_turn):
        for telling in links.tellings(turn_id):
            event = links.event(telling.id)
            if not (event or telling.relation_ids) or (event or telling).event_type == SMALL_TALK:
                continue
            if not event and all(graph.relations[one].superseded_by for one in telling.relation_ids):
                continue
            occasion = event.id if event else graph.relations[telling.relation_ids[0]].fact
            key = (event and event.pattern) or occasion
            subject = subjects[key] = subjects.get(key) or _Subject(event, telling)
            subject.tellings.append(telling)
            subject.occasions.add(occasion)
            subject.sessions.add(session_by_turn[turn_id])
    return list(subjects.values())


def _recent_turn_ids(
    turns: list[Turn], session_by_turn: dict[str, str], sessions: int, since: datetime
) -> set[str]:
    """The ids of the turns in the last `sessions` sessions, and of all turns since that time."""
    last = set(islice(dict.fromkeys(reversed(session_by_turn.values())), sessions))
    return {turn.id for turn in turns if turn.said_at >= since or session_by_turn[turn.id] in last}


def _absent_people(graph: Graph, session_by_turn: dict[str, str], recent_turns: set[str]) -> Iterator[Line]:
    """A line for each person who came up in several sessions but not recently, by the number of sessions."""
    links = graph.index(Links)
    absent = []
    for person in graph.entities.values():
        if is_listed(person) and not is_group(person) and recent_turns.isdisjoint(links.turns(person.id)):
            turn_ids = [turn_id for turn_id in links.turns(person.id) if turn_id in session_by_turn]
            if (sessions := len({session_by_turn[turn_id] for turn_id in turn_ids})) > 1:
                absent.append((sessions, person, turn_ids))
    for sessions, person, turn_ids in sorted(absent, key=lambda one: (-one[0], one[1].id)):
        last = max((graph.turns[turn_id] for turn_id in turn_ids), key=in_time)
        words = quote(graph, links.mention(person.id, last.id))
        name = describe_entity(graph, person, graph.profile.language or "en")
        yield Line(name, words, sessions=sessions, do_not_raise=is_do_not_raise(graph, last.id))


class _PlanIndex:
    """Plans and their possible outcomes in sorted lists, so that old ones need not be read."""

    def __init__(self, graph: Graph) -> None:
        self.by_last_day: list[tuple[date, str]] = []
        """Each plan's last day and id. A redated plan keeps its old entry too, so readers check the day."""
        self.outcomes: dict[tuple[str, ...], list[tuple[datetime, str]]] = defaultdict(list)
        """The times and ids of the relations that could settle a plan, by their lemma and subjects."""

    def update(self, records: Sequence[Record]) -> None:
        for relation in records:
            if type(relation) is not Relation:
                continue
            if days := _days_planned(relation):
                _insert_once(self.by_last_day, (days[-1], relation.id))
            elif _is_outcome(relation):
                _insert_once(
                    self.outcomes[relation.lemma, *relation.subjects], (relation.said_at, relation.id)
                )


def due_plans(graph: Graph, now: datetime, settings: RecallSettings) -> list[Line]:
    """The plans that are due or nearly due, and whose outcome has not been told. The nearest come first.

    A plan that was mentioned several times is quoted from its last mention.
    """
    today, links = graph.local_day(now), graph.index(Links)
    marked, last_outcome = cache(partial(is_do_not_raise, graph)), cache(partial(_last_outcome, graph, now))
    found: dict[str, tuple[Relation, Event | None]] = {}
    for plan in sorted(_plans_near(graph, today, settings), key=attrgetter("said_at", "order")):
        event = links.event_of(plan)
        settled_at = last_outcome(event.id) if event else None
        if plan.said_at <= now and not (
            (settled_at and plan.said_at < settled_at) or _is_settled(graph, plan, now)
        ):
            found[event.id if event else plan.fact] = plan, event
    lines = (
        Line(
            event.summary if event else str(line_of(graph, plan)),
            quote(graph, plan),
            "planned",
            event.id if event else None,
            due=_days_planned(plan)[0],
            do_not_raise=marked(plan.turn_id),
        )
        for plan, event in found.values()
    )
    return sorted(lines, key=lambda line: abs((line.due or today) - today))


def _plans_near(graph: Graph, today: date, settings: RecallSettings) -> Iterator[Relation]:
    listed = graph.index(_PlanIndex).by_last_day
    start = bisect_left(listed, -settings.overdue_days, key=lambda entry: (entry[0] - today).days)
    for last, plan_id in listed[start:]:
        days = _days_planned(plan := graph.relations[plan_id])
        if days[-1:] == [last] and (days[0] - today).days <= settings.due_ahead_days:
            yield plan


def _days_planned(relation: Relation) -> list[date]:
    """A standing plan's first and last day, as far as they are known. Empty for any other relation."""
    if relation.status != "planned" or relation.superseded_by or not relation.when:
        return []
    return [day for day in relation.when.days or () if day]


def _is_outcome(relation: Relation) -> bool:
    """Whether the relation says that something was done, or was not."""
    return relation.status == "negated" or (relation.status == "happened" and relation.tense == "past")


def _is_settled(graph: Graph, plan: Relation, now: datetime) -> bool:
    """Whether a later relation with the plan's verb and participants gives its outcome."""
    listed = graph.index(_PlanIndex).outcomes.get((plan.lemma, *plan.subjects), [])
    start, end = (bisect_right(listed, moment, key=itemgetter(0)) for moment in (plan.said_at, now))
    later = (graph.relations[listed[place][1]] for place in range(start, end))
    return any(set(plan.others) <= set(relation.others) for relation in later)


def _last_outcome(graph: Graph, now: datetime, event_id: str) -> datetime | None:
    """When a telling of the event last gave its outcome, in any words."""
    tellings = (graph.tellings[telling_id] for telling_id in graph.events[event_id].telling_ids)
    cores = (graph.relations[core] for telling in tellings for core in telling.relation_ids[:1])
    return max((core.said_at for core in cores if _is_outcome(core) and core.said_at <= now), default=None)


def _insert_once(listed: list[Entry], entry: Entry) -> None:
    place = bisect_left(listed, entry)
    if listed[place : place + 1] != [entry]:
        listed.insert(place, entry)
