"""The subjects that the agent raises on its own initiative: openers, and prompts for reminiscence.

An opener asks after a plan that has come due, or the most distressing recent event. Reminiscence alternates
between happy memories and gaps in the timeline.
"""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import chain, islice, pairwise

from graphcore.clinical.goals import due_plans
from graphcore.dialogue.slots import day_said, name_for, quote_telling
from graphcore.dialogue.state import DialogueState, EventIndex, Move, Response
from graphcore.dialogue.understanding import YEAR_DAYS, Message, fears, tone_of
from graphcore.extract.event_types import EVENT_TYPES
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.ids import turn_of
from graphcore.model.sessions import same_session, session_of
from graphcore.model.story import Event
from graphcore.search import decay
from graphcore.search.discretion import may_quote
from graphcore.search.lookups import Links
from graphcore.story.views import times_told

LIFE_STAGES = {
    "childhood": ("childhood", "abuse"),
    "school": ("school", "abuse"),
    "first_job": ("first_job",),
    "friends": ("friends",),
    "holidays": ("holiday",),
    "pastimes": ("hobby", "sport"),
    "music": ("entertainment",),
    "feasts": ("celebration",),
}
"""A stage is a gap until an event of one of its types is told. None assumes a spouse or a child."""

START_REMINISCENCE = Response(moves=(Move("mode.past"),))
END_REMINISCENCE = Response(moves=(Move("mode.present"),))


def openers(state: DialogueState) -> list[Response]:
    """At most one opener about a plan and one about a distressing event.

    There are none once the session has had a risk disclosure, or the patient has turned a subject down.
    """
    if state.flags or state.last_move("aside.dropped", "aside.always", within=None):
        return []
    return [*islice(_plan_openers(state), 1), *islice(_distress_openers(state), 1)]


def _plan_openers(state: DialogueState) -> Iterator[Response]:
    """Ask after each plan whose day has come."""
    today = state.graph.local_day(state.now)
    for line in due_plans(state.graph, state.now, state.recall_settings):
        message = Message(state, turn_of(line.id))
        plans = [relation.when for relation in message.relations if relation.status == "planned"]
        ends = [when.days[1] for when in plans if when and when.days and when.days[1]]
        if line.due and line.due <= today and _may_open_with(state, message) and not message.dead:
            name = "open.plan_past" if ends and max(ends) < today else "open.plan_now"
            yield state.say(
                name, message.id, day=day_said(state, message), quote=quote_telling(state, message)
            )


def _distress_openers(state: DialogueState) -> Iterator[Response]:
    """Ask after recent bad news, ordered by valence times decayed weight."""
    graph, settings = state.graph, state.settings
    links, since = graph.index(Links), state.now - timedelta(days=settings.recent_days)
    mentions = graph.index(decay.Mentions)
    weights = mentions.weights(state.now, state.decay_settings)
    burdens = [
        (telling.valence * weights[mentions.row_of_fact[graph.relations[core].fact]], turn.id)
        for turn in state.earlier_turns
        if turn.said_at >= since and session_of(graph, turn) != state.session_name
        for telling in links.tellings(turn.id)
        for core in telling.relation_ids[:1]
        if telling.valence < 0
    ]
    # Prefer a turn that began a subject: a follow-up like "it was awful" makes no sense when quoted alone.
    for _, turn_id in sorted(
        burdens, key=lambda pair: (bool(state.history.replies_about(pair[1], "follows")), pair[0])
    ):
        message = Message(state, turn_id)
        if (
            tone_of(message) != "bad"
            or (message.age_in_days or 0) > settings.recent_days
            or not _may_open_with(state, message)
        ):
            continue
        if message.dead:
            yield state.say(
                "open.loss",
                message.id,
                day=day_said(state, message),
                person=name_for(state, message.dead[0]),
            )
        elif not message.is_memory:
            name = "open.trouble_feared" if fears(message) else "open.trouble"
            yield state.say(
                name, message.id, day=day_said(state, message), quote=quote_telling(state, message)
            )


def _may_open_with(state: DialogueState, message: Message) -> bool:
    """Whether an earlier session's turn may be raised: it is the last word on it, and was not raised yet."""
    graph, events_index = state.graph, state.graph.index(EventIndex)
    events = (events_index.occasions_like(message.event) or [message.event]) if message.event else []
    last_told = [
        message.turn,
        *(graph.turns[graph.tellings[one].turn_id] for e in events for one in e.telling_ids),
    ]
    if not same_session(graph, max(last_told, key=in_time), message.turn):
        return False
    if not any(unit.act == "inform" for unit in graph.index(ByTurn).units(message.id)):
        return False
    ended = message.main_relation is not None and message.main_relation.superseded_by is not None
    return (
        session_of(graph, message.turn) != state.session_name
        and message.may_raise
        and not ended
        and not state.history.replies_about(message.id, "open")
    )


def is_reminiscing(state: DialogueState) -> bool:
    chosen = state.last_move("mode", within=None)
    return chosen.name == "mode.past" if chosen else state.settings.mode == "reminiscence"


def reminiscence_prompt(state: DialogueState) -> Response:
    """The next prompt: about a gap if the last was a happy memory, and else about a happy memory."""
    last = state.last_move("open.happy", "ask.stage", "ask.years", within=None)
    happy, gaps = _happy_memory_prompts(state), chain(_gap_prompts(state), _life_stage_prompts(state))
    in_turn = chain(gaps, happy) if last and last.name == "open.happy" else chain(happy, gaps)
    return next(in_turn, None) or state.say("ask.any_memory")


def _happy_memory_prompts(state: DialogueState) -> Iterator[Response]:
    """Ask about happy memories: the most often told first, and those already raised later."""
    events_index, history = state.graph.index(EventIndex), state.history
    today = state.graph.local_day(state.now)
    events = [
        event
        for name, kind in EVENT_TYPES.items()
        if kind.valence > 0
        for event in events_index.by_type[name].values()
        if event.status == "happened" and event.valence >= state.settings.good_valence / 2
        if _may_be_a_memory(event, today)
    ]
    raised = {
        e.id: sum(len(history.replies_about(one, "open.happy")) for one in events_index.turns(e))
        for e in events
    }
    told = {e.id: times_told(state.graph, e) for e in events}
    in_session = {
        state.turn.id,
        *(turn_id for turn in state.session_turns for turn_id in (turn.id, *turn.quotes)),
    }
    for event in sorted(events, key=lambda e: (2 * raised[e.id] - told[e.id], -e.valence, e.id)):
        if in_session.isdisjoint(events_index.turns(event)):
            for telling_id in event.telling_ids:
                message = Message(state, state.graph.tellings[telling_id].turn_id)
                remembered = message.is_memory or EVENT_TYPES[event.event_type].frequency != "often"
                if (
                    message.event == event
                    and message.happened
                    and remembered
                    and tone_of(message) != "bad"
                    and message.may_raise
                ):
                    yield state.say("open.happy", message.id, quote=quote_telling(state, message))
                    break


def _may_be_a_memory(event: Event, today: date) -> bool:
    """Whether the event is over a year old or, with no date, is not an everyday one."""
    if event.when and event.when.days and event.when.last:
        return (today - event.when.last).days > YEAR_DAYS
    kind = EVENT_TYPES[event.event_type]
    return bool(event.when or kind.frequency != "often" or kind.theme in ("childhood", "education"))


def _gap_prompts(state: DialogueState) -> Iterator[Response]:
    """Ask about the middle year of each long gap between dated events, the longest gap first."""
    events_index = state.graph.index(EventIndex)
    years = sorted(year for year, events in events_index.by_year.items() if events)
    for first, last in sorted(pairwise(years), key=lambda pair: pair[0] - pair[1]):
        if last - first < state.settings.gap_years:
            return
        middle = (first + last) // 2
        # The year reveals something of the events at both ends, so both must be quotable.
        ends = [_quotable_turn_of_year(state, year) for year in (first, last)]
        sources = tuple(filter(None, ends))
        if len(sources) == len(ends) and not state.history.replies_about(sources[0], "asked_years"):
            asked = Response(quotes=sources, moves=(Move("asked_years", about=sources[0]),))
            yield asked + state.say("ask.years", year=str(5 * round(middle / 5)))


def _quotable_turn_of_year(state: DialogueState, year: int) -> str | None:
    events_index = state.graph.index(EventIndex)
    turns = (
        turn_id
        for _, event in sorted(events_index.by_year[year].items())
        for turn_id in events_index.turns(event)
    )
    return next((turn_id for turn_id in turns if may_quote(state.graph, turn_id)), None)


def _life_stage_prompts(state: DialogueState) -> Iterator[Response]:
    """Ask about each stage of life of which nothing has been told, the least asked first."""
    events_index = state.graph.index(EventIndex)
    empty = [
        stage for stage, types in LIFE_STAGES.items() if not any(events_index.by_type[name] for name in types)
    ]
    for stage in sorted(empty, key=lambda stage: len(state.history.replies_about(stage, "ask.stage"))):
        if not state.last_move(f"ask.stage.{stage}", within=None):
            yield state.say(f"ask.stage.{stage}", stage)
