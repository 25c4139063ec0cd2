"""Plans whose time has come or is near, and of whose outcome nothing has been said."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from functools import cache, partial

from graphcore.model.graph import Graph, Record
from graphcore.model.personal import Relation
from graphcore.recall.discretion import is_marked
from graphcore.recall.links import Links, quote
from graphcore.recall.results import Line
from graphcore.recall.settings import RecallSettings


class _Plans:
    def __init__(self, graph: Graph) -> None:
        self.planned: dict[str, Relation] = {}
        self.by_lemma: dict[str, set[str]] = defaultdict(set)

    def update(self, records: Sequence[Record]) -> None:
        for relation in records:
            if isinstance(relation, Relation):
                self.by_lemma[relation.lemma].add(relation.id)
                self.planned.pop(relation.id, None)
                if relation.status == "planned" and relation.when and not relation.superseded_by:
                    self.planned[relation.id] = relation


def due_plans(graph: Graph, now: datetime, settings: RecallSettings) -> list[Line]:
    """The nearest first, each as it was last said."""
    today, links = graph.local_day(now), graph.index(Links)
    days = {plan.id: _day_due(plan, today, settings) for plan in graph.index(_Plans).planned.values()}
    plans = (graph.relations[plan_id] for plan_id, day in days.items() if day)
    found: dict[str, Line] = {}
    marked = cache(partial(is_marked, graph))
    for plan in sorted(plans, key=lambda plan: (plan.said_at, plan.order)):
        if plan.said_at <= now and not _is_settled(graph, plan, now):
            event = links.event_of(plan)
            found[event.id if event else plan.fact] = Line(
                event.summary if event else plan.predicate,
                quote(graph, plan),
                "planned",
                event.id if event else None,
                due=days[plan.id],
                do_not_raise=marked(plan.turn_id),
            )
    return sorted(found.values(), key=lambda line: abs((line.due or today) - today))


def _day_due(plan: Relation, today: date, settings: RecallSettings) -> date | None:
    days = [day for day in (plan.when and plan.when.days) or () if day]
    near = days and (days[0] - today).days <= settings.due_ahead_days
    return days[0] if near and (today - days[-1]).days <= settings.overdue_days else None


def _is_settled(graph: Graph, plan: Relation, now: datetime) -> bool:
    """Something said later tells that it was carried out, or dropped."""
    links = graph.index(Links)
    event = links.event_of(plan)
    retold = [graph.tellings[telling_id] for telling_id in event.telling_ids] if event else []
    alike = (graph.relations[relation_id] for relation_id in graph.index(_Plans).by_lemma[plan.lemma])
    same = [r for r in alike if r.subjects == plan.subjects and set(plan.others) <= set(r.others)]
    same += [graph.relations[core] for telling in retold for core in telling.relation_ids[:1]]
    return any(
        plan.said_at < later.said_at <= now
        and (later.status == "negated" or (later.status == "happened" and later.tense == "past"))
        for later in same
    )
