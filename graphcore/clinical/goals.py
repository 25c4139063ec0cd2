"""Goals, homework and plans, each as set, done or dropped, with the words that say so.

A goal is a claim of the patient's, a plan is a relation that is planned, and homework is what a clinician
proposed and the patient agreed to. It reads stored records only, and loads no model.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import partial
from itertools import groupby, zip_longest
from operator import attrgetter

from msgspec import Struct

from graphcore.claims.resolver import Holding
from graphcore.claims.standing import ClaimIndex, is_rejected, standing
from graphcore.clinical.entered import Entered, entered_by, entered_in
from graphcore.clinical.goal_words import Task, content, goal_words, names_task, task_of
from graphcore.clinical.homework import Exchange, agreed_tasks, exchanges
from graphcore.clinical.outcomes import GoalKind, Inquiry, Outcome, complement, inquiry, told_outcomes
from graphcore.clinical.phrases import Stretch
from graphcore.clinical.readings import Readings
from graphcore.extract.lexicon.substances import substance_keys
from graphcore.model.by_turn import ByTurn
from graphcore.model.claims import Claim, Field, is_sure
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF, derived_id
from graphcore.model.in_order import spoken_language
from graphcore.model.personal import Excerpt, Modality, Relation
from graphcore.model.sessions import session_of
from graphcore.model.truth import GOAL_STATES, GoalState, in_order_made
from graphcore.search.discretion import is_do_not_raise
from graphcore.search.lookups import Links, quote, quote_answer
from graphcore.search.results import Quote
from graphcore.search.settings import RecallSettings

OUTCOME_DAYS = timedelta(days=60)
"""Words that come later than this after homework was set, or a plan was due, are about something else."""
SLIGHT = 0.3
"""A plan of less importance is not listed with the goals, though it falls due like any other."""
IMPORTANT = 0.5
"""A plan with no date is followed only from this importance, and someone else's is listed only from it."""
APPOINTMENT_DAYS = 7
"""What is planned for a time of no more days than this is a plan, even if it was read as a goal."""
UNMEANT: tuple[Modality, ...] = ("fear", "dream", "condition", "question", "possibility")
OF_THE_PAST: tuple[Field, ...] = ("born", "age")
OF_A_ROUTINE: tuple[Field, ...] = ("substance", "measure", "habit", "symptom")


class Goal(Struct, frozen=True):
    """A goal, a piece of homework or a plan."""

    id: str
    """The target of a `progress` correction."""
    kind: GoalKind
    text: str
    """What is to be done, in the words of whoever set it."""
    state: GoalState
    """`dropped` also stands for homework or a plan that was said not to have been done."""
    day: date
    """When it was last set."""
    quote: Quote | None
    """The words that last set it: for homework, the clinician's. None for a goal that a clinician typed."""
    agreed: Quote | None = None
    """For homework, the patient's answer."""
    outcome: Quote | None = None
    """The words that say how it went. If it is still set, the latest words about it."""
    due: date | None = None
    """The first day of the time that was given for it."""
    entered: Entered | None = None
    """The correction by which a clinician set its state, or typed it."""
    do_not_raise: bool = False


@dataclass
class _Aim:
    """One thing to be done, over all the times that it was set."""

    ids: list[str]
    kind: GoalKind
    text: str
    task: Task
    said_at: datetime
    words: Excerpt | None
    agreed: Excerpt | None = None
    days: tuple[date, date] | None = None
    doers: tuple[str, ...] = (SELF,)
    event_id: str | None = None
    entered: Entered | None = None
    outcomes: list[Outcome] = field(default_factory=list)
    """Those that its own claims give."""
    is_the_homework_until: datetime | None = None
    """So long it is the only thing that "the homework" can mean."""


def goals(graph: Graph, now: datetime, slight: float = SLIGHT, since: datetime | None = None) -> list[Goal]:
    """All that had been set by `now`: what is still set comes first, and then the latest.

    With `since`, the homework and plans that lie wholly before then are not read, which is quicker.
    """

    def is_wanted(plan: Relation) -> bool:
        is_over = since and plan.said_at < since and not any(day >= since.date() for day in _days(plan) or ())
        is_others = slight and plan.subjects and SELF not in plan.subjects
        return plan.importance >= (IMPORTANT if is_others else slight) and not is_over

    talk = [one for one in exchanges(graph) if (since or one.answer.said_at) <= one.answer.said_at <= now]
    inquiries = _inquiries(graph, talk)
    homework = _homework(graph, talk, now)
    agreed = {one.agreed.turn_id: one.agreed.end for one in homework if one.agreed}
    # "Yes, I'll do it tonight" is the homework again.
    plans = _plans(graph, now, lambda plan: plan.start >= agreed.get(plan.turn_id, 0) and is_wanted(plan))
    aims = [*_own_goals(graph, now), *homework, *plans]
    return sorted(
        _followed(graph, aims, inquiries, now), key=lambda goal: (goal.state != "set", -goal.day.toordinal())
    )


def claimed_goals(graph: Graph, now: datetime) -> dict[str, Goal]:
    """The patient's own goals, by the ids of their claims. It reads no homework or plans, so it is quick."""
    return {goal.id: goal for goal in _followed(graph, list(_own_goals(graph, now)), [], now)}


def due_plans(graph: Graph, now: datetime, settings: RecallSettings) -> list[Goal]:
    """The plans that are due or nearly due, and whose outcome has not been told. The nearest come first."""
    today = graph.local_day(now)

    def is_near(plan: Relation) -> bool:
        days = _days(plan)
        return days is not None and (
            (today - days[1]).days <= settings.overdue_days
            and (days[0] - today).days <= settings.due_ahead_days
        )

    if not (aims := list(_plans(graph, now, is_near))):
        return []
    since = min(aim.said_at for aim in aims)
    talk = (one for one in exchanges(graph) if since < one.answer.said_at <= now)
    plans = _followed(graph, aims, _inquiries(graph, talk), now)
    due = (plan for plan in plans if plan.state == "set")
    return sorted(due, key=lambda plan: abs((plan.due or today) - today))


def _inquiries(graph: Graph, talk: Iterable[Exchange]) -> list[Inquiry]:
    readings = graph.index(Readings)
    found = (readings.of("inquiry", one.asked, one.answer, partial(inquiry, graph, one)) for one in talk)
    return list(filter(None, found))


def _own_goals(graph: Graph, now: datetime) -> Iterator[_Aim]:
    for held in standing(graph, SELF, "goal", now).holdings:
        told = [one.claim for one in held.heard if one.claim.state == "now"]
        if not (told and held.text) or held.state in ("corrected", "denied") or _is_flagged(graph, told[-1]):
            continue
        claim = told[-1]
        turn, relation = graph.turns.get(claim.turn_id), graph.relations.get(claim.relation_id or "")
        language = (turn and turn.language) or spoken_language(graph) or "en"
        said = Stretch(held.text)
        if turn and not _is_meant(graph, claim, said):
            continue
        aim = _Aim(
            [one.id for one in told],
            "goal",
            held.text,
            task_of(said, language),
            claim.said_at,
            _excerpt(claim) if turn else None,
            days=_days(relation) if relation and relation.status == "planned" else None,
            entered=entered_by(graph, claim),
            outcomes=list(_ending(graph, held)),
        )
        if said.has(goal_words(language).stopping) and (keys := substance_keys(said.tokens)):
            aim.task = Task(frozenset(), "", frozenset())
            aim.outcomes += _abstinence(graph, keys, claim.said_at, now)
        yield aim


def _is_meant(graph: Graph, claim: Claim, said: Stretch) -> bool:
    """Whether a goal says what is to be done, and is not quoted, supposed, denied, idle or an appointment."""
    if verdict := graph.index(ClaimIndex).verdicts.get(claim.id):
        return verdict.kind == "confirm"
    turn = graph.turns[claim.turn_id]
    unit = next((one for one in graph.index(ByTurn).units(turn.id) if claim.start < one.end), claim)
    language, relation = turn.language or "en", graph.relations.get(claim.relation_id or "")
    words = goal_words(language)
    if relation and (
        relation.status == "reported" or relation.modality in UNMEANT or _is_appointment(graph, relation)
    ):
        return False
    is_denied = Stretch(turn.text, unit.start, claim.start).has(words.negation)
    is_idle = Stretch(turn.text, unit.start, claim.end).has(words.idle)
    return names_task(said, language) and not (is_denied or is_idle)


def _is_appointment(graph: Graph, plan: Relation) -> bool:
    """Whether it is planned for one day or week. To stop something on that day is still a goal."""
    days, said = _days(plan), Stretch(graph.turns[plan.turn_id].text, plan.start, plan.end)
    is_short = days is not None and (days[1] - days[0]).days < APPOINTMENT_DAYS
    words = goal_words(plan.language)
    return (
        plan.status == "planned" and is_short and not (said.has(words.stopping) or said.has(words.by_degrees))
    )


def _is_misread(plan: Relation, claims: Iterable[Claim]) -> bool:
    """Whether the day in a "plan" is that of a birth or of a routine: "two pints on Saturday"."""
    fields = {one.field for one in claims if one.start < plan.end and plan.start < one.end}
    is_routine = plan.is_fragment and not fields.isdisjoint(OF_A_ROUTINE)
    return is_routine or not fields.isdisjoint(OF_THE_PAST)


def _ending(graph: Graph, held: Holding) -> Iterator[Outcome]:
    """The claim that ended a goal, which was either reached or given up."""
    claim = held.ended_by
    if claim and (turn := graph.turns.get(claim.turn_id)):
        words, said = goal_words(turn.language or "en"), Stretch(turn.text, claim.start, claim.end)
        is_dropped = claim.state != "ended" or said.has(words.giving_up) or said.has(words.negation)
        yield Outcome(claim.said_at, _excerpt(claim), "dropped" if is_dropped else "done")


def _abstinence(graph: Graph, keys: tuple[str, ...], after: datetime, now: datetime) -> Iterator[Outcome]:
    """A goal to stop taking something is done when that has ended, and set again if it is taken up again."""
    for claim in map(graph.claims.__getitem__, graph.index(ClaimIndex).by_topic.get((SELF, "substance"), ())):
        counts = (
            claim.turn_id
            and after < claim.said_at <= now
            and is_sure(claim)
            and not is_rejected(graph, claim)
        )
        if counts and claim.keys[:1] == keys[:1] and claim.state != "past":
            is_whole = set(claim.keys) <= set(keys)
            if claim.state == "now" or is_whole:
                yield Outcome(claim.said_at, _excerpt(claim), "set" if claim.state == "now" else "done")


def _homework(graph: Graph, talk: Iterable[Exchange], now: datetime) -> list[_Aim]:
    aims = list(_agreed(graph, talk))
    days = [list(same) for _, same in groupby(aims, lambda aim: graph.local_day(aim.said_at))]
    for same, later in zip_longest(days, days[1:]):
        if len(same) == 1:
            same[0].is_the_homework_until = later[0].said_at if later else now
    return aims


def _agreed(graph: Graph, talk: Iterable[Exchange]) -> Iterator[_Aim]:
    for exchange in talk:
        read = partial(agreed_tasks, exchange)
        for sentence, task in graph.index(Readings).of("homework", exchange.asked, exchange.answer, read):
            asked, reply = exchange.asked, exchange.reply
            yield _Aim(
                [derived_id("homework", asked.id, sentence.start)],
                "homework",
                task.said,
                task_of(task, exchange.language),
                exchange.answer.said_at,
                Excerpt(asked.id, sentence.start, sentence.end),
                Excerpt(exchange.answer.id, reply.start, reply.end),
            )


def _plans(graph: Graph, now: datetime, is_wanted: Callable[[Relation], bool]) -> Iterator[_Aim]:
    """The plans that have a date, and the patient's own important ones. A goal's clause is no plan too."""
    claims, links = graph.index(ClaimIndex), graph.index(Links)
    for plan in [one for one in graph.relations.values() if one.status == "planned"]:
        matters = _days(plan) or (SELF in plan.subjects and plan.importance >= IMPORTANT)
        if plan.said_at > now or plan.superseded_by or not (matters and is_wanted(plan)):
            continue
        own = [graph.claims[one] for one in claims.by_turn.get(plan.turn_id, ())]
        if _is_misread(plan, own):
            continue
        is_goal = not _is_appointment(graph, plan) and any(
            one.field == "goal" and one.relation_id == plan.id and is_sure(one) for one in own
        )
        task = task_of(complement(graph, plan), plan.language, plan.lemma)
        said = Stretch(graph.turns[plan.turn_id].text, plan.start, plan.end)
        is_denied = plan.negated or said.has(goal_words(plan.language).negation)
        says_what = task.objects or (_days(plan) and content(said.tokens, plan.language))
        if says_what and not (is_goal or is_denied) and not _is_flagged(graph, plan):
            event = links.event_of(plan)
            yield _Aim(
                [plan.id],
                "plan",
                said.said.rstrip(",;"),
                task,
                plan.said_at,
                _excerpt(plan),
                days=_days(plan),
                doers=plan.subjects,
                event_id=event.id if event else None,
            )


def _days(plan: Relation) -> tuple[date, date] | None:
    days = [day for day in (plan.when and plan.when.days) or () if day]
    return (days[0], days[-1]) if days else None


def _excerpt(said: Claim | Relation) -> Excerpt:
    return Excerpt(said.turn_id, said.start, said.end)


def _is_flagged(graph: Graph, said: Claim | Relation) -> bool:
    """Whether the words disclose a risk. An intention to do harm is a flag, and never a thing to get done."""
    return any(
        not flag.false_alarm
        and (flag.start is None or (flag.start < said.end and said.start < flag.start + len(flag.words)))
        for flag in graph.index(ByTurn).flags(said.turn_id)
    )


def _followed(graph: Graph, aims: list[_Aim], inquiries: list[Inquiry], now: datetime) -> Iterator[Goal]:
    """Give each its state. One that is set again before anything has settled it is listed once."""
    kept: list[_Aim] = []
    by_stem: dict[str, list[_Aim]] = {}
    for aim in sorted(aims, key=attrgetter("said_at")):
        keys = [*aim.task.stems, *filter(None, [aim.event_id])]
        near = (one for key in keys for one in reversed(by_stem.get(key, ())) if _is_repeat(one, aim))
        earlier = next(near, None)
        if earlier and _latest(_outcomes(graph, earlier, inquiries, aim.said_at))[0] == "set":
            earlier.ids += aim.ids
            if earlier.kind == aim.kind:
                earlier.text, earlier.said_at, earlier.words = aim.text, aim.said_at, aim.words
                earlier.agreed, earlier.days = aim.agreed, aim.days or earlier.days
            continue
        kept.append(aim)
        for key in keys:
            by_stem.setdefault(key, []).append(aim)
    corrections = in_order_made(one for one in graph.corrections.values() if one.kind == "progress")
    latest = {target: (place, one) for place, one in enumerate(corrections) for target in one.targets}
    for aim in kept:
        outcomes, entered = _outcomes(graph, aim, inquiries, now), aim.entered
        state, outcome = _latest(outcomes)
        _, correction = max((latest[one] for one in aim.ids if one in latest), default=(0, None))
        if correction and correction.name not in GOAL_STATES:
            continue
        if (
            correction
            and correction.made_at
            and not (outcome and outcome.state and outcome.said_at > correction.made_at)
        ):
            corrected = next(one for one in GOAL_STATES if one == correction.name)
            state, outcome = (
                corrected,
                outcome if corrected == state or not (outcome and outcome.state) else None,
            )
            entered = entered_in(graph, correction)
        yield _goal(graph, aim, state, outcome, entered)


def _is_repeat(earlier: _Aim, aim: _Aim) -> bool:
    if earlier.kind == "plan" != aim.kind or aim.kind == "goal" or earlier.doers != aim.doers:
        return False
    if aim.said_at - earlier.said_at > OUTCOME_DAYS and not (aim.days and aim.days == earlier.days):
        return False
    if earlier.kind == "goal" and (aim.kind == "homework" or aim.days):
        return False
    one, other = earlier.task, aim.task
    has_own_verbs = one.verbs - {one.head} and other.verbs - {other.head}
    is_same_task = one.head == other.head and (one.verbs == other.verbs or not has_own_verbs)
    return is_same_task or (
        aim.event_id is not None and aim.event_id == earlier.event_id and one.verbs == other.verbs
    )


def _outcomes(graph: Graph, aim: _Aim, inquiries: list[Inquiry], now: datetime) -> list[Outcome]:
    """All that was said of it after it was set."""
    set_on = graph.local_day(aim.said_at)
    until = now
    if aim.kind != "goal":
        wait = (aim.days[1] - set_on if aim.days else timedelta()) + OUTCOME_DAYS
        until = min(now, aim.said_at + max(wait, OUTCOME_DAYS))
    not_before = aim.days[0] if aim.days and aim.kind == "plan" else set_on
    told = list(told_outcomes(graph, aim.kind, aim.task, aim.doers, not_before, aim.said_at, until))
    told += [one.outcome for one in _asked_about(graph, aim, inquiries, until)]
    told += _event_outcomes(graph, aim, until)
    if aim.words and aim.kind != "plan":
        # Homework is done after the session, and what the same session says of a goal led up to it.
        session = session_of(graph, graph.turns[aim.words.turn_id])
        told = [
            one
            for one in told
            if session_of(graph, graph.turns[one.words.turn_id]) != session
            or graph.local_day(one.said_at) > set_on
        ]
    if (
        aim.kind == "goal"
        and aim.words
        and Stretch(aim.text).has(goal_words(graph.turns[aim.words.turn_id].language or "en").by_degrees)
    ):
        told = [one._replace(state=None) if one.state == "done" else one for one in told]
    return [*told, *(one for one in aim.outcomes if one.said_at <= now)]


def _asked_about(graph: Graph, aim: _Aim, inquiries: list[Inquiry], until: datetime) -> Iterator[Inquiry]:
    for one in inquiries:
        said_at = one.outcome.said_at
        is_meant = one.is_about_homework and said_at <= (aim.is_the_homework_until or aim.said_at)
        if aim.said_at < said_at <= until and (is_meant or one.concerns(aim.task)):
            if aim.kind == "goal":
                # An answer that says "done" or "not done" is about some step, and not the goal.
                yield from [one] * (one.outcome.state is None)
            elif not aim.days or aim.days[0] <= graph.local_day(said_at):
                yield one


def _event_outcomes(graph: Graph, aim: _Aim, until: datetime) -> Iterator[Outcome]:
    """The later tellings of a plan's event, which may give its outcome in quite other words."""
    for telling_id in graph.events[aim.event_id].telling_ids if aim.event_id else ():
        for core in map(graph.relations.__getitem__, graph.tellings[telling_id].relation_ids[:1]):
            is_told = core.status == "negated" or (core.status, core.tense) == ("happened", "past")
            if is_told and aim.said_at < core.said_at <= until:
                said = Stretch(graph.turns[core.turn_id].text, core.start, core.end)
                words = goal_words(core.language)
                is_off = core.status == "negated" or said.has(words.giving_up) or said.has(words.missing)
                is_open = said.has(words.not_yet) or said.has(words.postponing)
                yield Outcome(
                    core.said_at, _excerpt(core), None if is_open else "dropped" if is_off else "done"
                )


def _latest(outcomes: list[Outcome]) -> tuple[GoalState, Outcome | None]:
    """The state, and the words for it. What was done stays done, whatever is missed later."""
    ordered = sorted(outcomes, key=lambda one: (one.said_at, one.question is None, one.words.start))
    state: GoalState = "set"
    words = None
    for one in ordered:
        if (
            one.state == "set"
            or (one.state and state not in ("done", one.state))
            or (state == "set" and not one.state)
        ):
            state, words = one.state or state, one
    return state, words


def _goal(
    graph: Graph, aim: _Aim, state: GoalState, outcome: Outcome | None, entered: Entered | None
) -> Goal:
    told = quote_answer(graph, outcome.words, outcome.question) if outcome else None
    set_by, agreed = (quote(graph, one) if one else None for one in (aim.words, aim.agreed))
    return Goal(
        aim.ids[0],
        aim.kind,
        aim.text,
        state,
        graph.local_day(aim.said_at),
        set_by,
        agreed,
        told,
        aim.days[0] if aim.days else None,
        entered,
        any(is_do_not_raise(graph, one.turn_id) for one in (set_by, told) if one),
    )
