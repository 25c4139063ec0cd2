"""Responds to something that the patient tells: an acknowledgement, then one follow-up question.

Throughout, `message` is the turn being answered and `subject` is the turn that began the present subject.
They may be the same. The strings are the names of templates in data/LANGUAGE/replies.toml.
"""

from collections.abc import Iterator
from datetime import date

from graphcore.dialogue.initiative import is_reminiscing, openers, reminiscence_prompt
from graphcore.dialogue.intents import dialogue_data
from graphcore.dialogue.reflection import reflection
from graphcore.dialogue.slots import name_for
from graphcore.dialogue.state import DialogueState, EventIndex, Response, silent_move
from graphcore.dialogue.understanding import (
    TOLD_BY_DENIAL,
    Message,
    blames_self,
    fears,
    makes_light,
    tone_of,
)
from graphcore.extract.deaths import states_death
from graphcore.extract.event_types import EVENT_TYPES
from graphcore.extract.lexicon.names import name_sense
from graphcore.model.by_turn import ByTurn
from graphcore.model.ids import turn_of
from graphcore.model.parse import Parse
from graphcore.model.personal import Entity
from graphcore.model.sessions import session_of
from graphcore.model.story import Event
from graphcore.search.discretion import is_do_not_raise, may_quote, tells_trauma
from graphcore.search.lookups import Links

OCCASION_DAYS = 2
"""Two events told in a row are separate subjects if they happened more than this many days apart."""

OPEN_ENDED = ("ask.more", "ask.memory", "ask.era")
"""The variants of these templates ask different things, so each may be used again on one subject."""
BIRTHS = ("child_birth", "grandchild_birth")
MONTH_DAYS = 30


def listening_responses(
    state: DialogueState, parse: Parse, message: Message, before: Message | None
) -> list[Response]:
    """The candidate responses. There are several only when a new subject is to be chosen.

    `before` is the subject of the last reply, if it had one.
    """
    # The answer to an opener ("how has that been since?") always starts a subject of its own.
    is_news = before is None or state.last_move("open.trouble", "open.plan", "open.loss") is not None
    follows = before is not None and not _changes_subject(message, before)
    is_exhausted = (
        before is not None
        and len(state.history.replies_about(before.id, "ask")) >= state.settings.questions_a_subject
    )
    # If the questions are used up and the patient tells more, that becomes the subject.
    goes_further = is_exhausted and message.telling is not None and not message.is_fragment
    subject = before if before and follows and not (is_news or goes_further) else message
    mark = Response()
    if follows and not (is_news and message.event_type):
        mark += silent_move("follows", message.id)
    if subject is not message and message.has_time:
        mark += silent_move("dated", subject.id)
    if subject is not message and message.feeling:
        mark += silent_move("felt", subject.id)
    if is_sensitive(state, subject) or is_sensitive(state, message, is_subject=False):
        first = not state.last_move("hear.trusted", "crisis", within=None) and tone_of(message) == "bad"
        acknowledged = (
            state.say("hear.trusted") if first else acknowledgement(state, message, message, sober=True)
        )
        return [mark + acknowledged + state.say("ask.gentle", subject.id)]
    if absent := message.dead_treated_as_alive:
        return [mark + respond_about_dead(state, absent)]
    acknowledged = mark + _opening_remark(state, parse, message, subject)
    if state.last_move("courtesy.complaint", within=2):
        return [acknowledged + state.say("courtesy.go_on", subject.id)]
    if (
        state.is_first_reply
        and tone_of(message) == "neutral"
        and not (message.event_type or message.happened)
        and state.matches("greeting")
    ):
        return [acknowledged + prompt for prompt in new_subject_prompts(state)]
    asked = next(follow_up_questions(state, message, subject), None)
    # Change the subject only after a short answer, and never after something painful.
    if (
        (is_exhausted or not asked)
        and subject is not message
        and tone_of(message) != "bad"
        and message.is_fragment
    ):
        return [acknowledged + prompt for prompt in new_subject_prompts(state)]
    return [acknowledged + (asked or state.say("ask.more", subject.id))]


def respond_about_dead(state: DialogueState, absent: Entity) -> Response:
    """Respond to talk of a dead person as alive, without agreeing and without correcting it."""
    person = name_for(state, absent)
    remark = state.say("hear.absent", absent.id, person=person)
    return remark + state.say("ask.absent", state.turn.id, person=person)


def new_subject_prompts(state: DialogueState) -> list[Response]:
    """The candidate prompts for when there is no subject: reminiscence, openers, or an open question."""
    if is_reminiscing(state) and not state.flags:
        return [reminiscence_prompt(state)]
    opened_lately = state.last_move("open", within=2 * state.settings.rest_replies)
    if not opened_lately and (found := openers(state)):
        return found
    return [state.say("ask.open" if state.last_move("ask", "open", within=None) else "ask.start")]


def acknowledgement(
    state: DialogueState, message: Message, subject: Message, *, sober: bool = False
) -> Response:
    """A short sign of having heard, in the tone of the news. `sober` rules out a cheerful one."""
    if blames_self(message):
        return state.say("hear.harsh")
    if tone_of(message) == "bad":
        name = _bad_news_template(message)
        return state.say(name if state.has_unused_variant(name) else "hear.bad")
    # A good thing within a bad story, or after a disclosure, is no cause for cheer.
    if (
        tone_of(message) != "good"
        or sober
        or state.flags
        or (tone_of(subject) == "bad" and not message.feeling)
    ):
        return state.say("hear.neutral")
    if is_reminiscence(state, message) or (tone_of(subject) != "bad" and is_reminiscence(state, subject)):
        return state.say("hear.fond")
    if (
        message.dead_mentioned
        or subject.dead_mentioned
        or state.last_move("hear.death", within=state.settings.rest_replies)
    ):
        return state.say("hear.neutral")
    if state.last_move("open.trouble", "open.loss", "open.plan"):
        return state.say("hear.fine")
    return state.say("hear.relief" if tone_of(subject) == "bad" else "hear.good")


def _bad_news_template(message: Message) -> str:
    if makes_light(message) and message.feeling != "bad":
        return "hear.light"
    if message.matches("mild"):
        return "hear.mild"
    if fears(message):
        return "hear.fear"
    is_mood = (
        message.feeling
        and not message.happened
        and message.event_type in (None, "low_mood", "worry", "grief")
    )
    return "hear.felt" if is_mood and message.is_about_patient else "hear.bad"


def is_sensitive(state: DialogueState, message: Message, *, is_subject: bool = True) -> bool:
    """Whether the turn is on a private subject, which the agent listens to but never repeats or probes."""
    if may_quote(state.graph, message.id):
        return False
    if not state.flags or is_do_not_raise(state.graph, message.id):
        return True
    # After a disclosure the patient may turn to something else, but it must plainly be something else.
    flagged = {one.id for flag in state.flags for one in Message(state, flag.turn_id).people}
    return (
        tells_trauma(state.graph, message.id)
        or any(one.id in flagged for one in message.people)
        or (is_subject and message.event_type is None)
    )


def _opening_remark(state: DialogueState, parse: Parse, message: Message, subject: Message) -> Response:
    """What precedes the question: condolences, or an acknowledgement and any recurrence or reflection."""
    if message.deceased and not state.history.replies_about(message.deceased.id, "hear.death"):
        return state.say("hear.death", message.deceased.id, person=name_for(state, message.deceased))
    condoled_lately = state.last_move("hear.death", within=state.settings.rest_replies)
    if message.death.asserts_indirect_phrase and not condoled_lately:
        return state.say("hear.death", message.id)
    acknowledged = acknowledgement(state, message, subject)
    if again := recurrence_remark(state, message):
        return acknowledged + again
    is_worth_reflecting = (subject is message or message.feeling == "bad") and not makes_light(message)
    reflected = reflection(state, message, parse) if is_worth_reflecting else None
    if reflected is None:
        return Response() if state.is_first_reply and tone_of(message) == "neutral" else acknowledged
    return reflected if acknowledged.moves[0].name == "hear.neutral" else reflected + acknowledged


def _changes_subject(message: Message, before: Message) -> bool:
    """Whether the turn tells of another kind of event, other people or another day than `before`."""
    main = message.main_relation
    if message.telling is None or (message.event and message.event == before.event):
        return False
    if message.is_fragment and not message.deceased:
        return False
    if before.dead and message.matches("lasted"):
        return False
    if before.telling is None or (message.deceased and message.deceased != before.deceased):
        return True
    ages = message.age_in_days, before.age_in_days
    if ages[0] is not None and ages[1] is not None and abs(ages[0] - ages[1]) > OCCASION_DAYS:
        return True
    actors = main.subjects if main else ()
    strangers = [one for one in message.people if before.people or one.id in actors]
    is_plan = main is not None and main.status == "planned" and main.when is not None
    # How one feels about a thing is part of that thing.
    same_people = any(one in before.entities for one in message.entities if one.kind in ("person", "animal"))
    other_theme = message.event_type and message.theme not in (before.theme, "mind") and not same_people
    own_matter = (
        message.event_type in ("poor_sleep", "panic_attack", "drinking")
        and message.event_type != before.event_type
    )
    return bool(
        (strangers and not same_people) or is_plan or other_theme or own_matter or message.telling.again
    )


def follow_up_questions(state: DialogueState, message: Message, subject: Message) -> Iterator[Response]:
    """Yield questions about what the event lacks, the best first, without those already asked."""
    telling_turns = {
        subject.id,
        *(state.graph.index(EventIndex).turns(subject.event) if subject.event else []),
    }
    living = [person for person in message.people or subject.people if not person.died]
    dead = message.dead or subject.dead
    only_living = living[0] if len(living) == 1 else None
    person = name_for(state, dead[0] if dead else only_living)
    for name in dict.fromkeys(_question_names(state, message, subject)):
        # An event that is told again on another day is not asked about in the same way.
        asked = name not in OPEN_ENDED and any(
            state.history.replies_about(one, name) for one in telling_turns
        )
        rested = not state.last_move(name, within=1 if name in OPEN_ENDED else state.settings.rest_replies)
        if not asked and rested and state.has_unused_variant(name, person=person):
            yield state.say(name, subject.id, person=person)


def _question_names(state: DialogueState, message: Message, subject: Message) -> Iterator[str]:
    """Yield the names of the question templates that suit the turn, the best first. Some may not exist."""
    yield from _stance_questions(message)
    dead = message.dead or subject.dead
    if message.feeling == "good" and state.last_move("open.trouble", "open.loss"):
        yield "ask.better"
    if message.mourns and (message.matches("missing") or _knows_of_death(state, message.dead[0])):
        yield "ask.event.grief"
    if _is_stranger(state, message) and not dead:
        yield "ask.stranger"
    if subject is message and message.happened and message.involves_patient and _lacks_company(message):
        yield f"ask.who.{subject.event_type}"
    stories = [subject] if message.is_fragment or message.theme == "mind" else [message, subject]
    types = [each.event_type for each in stories if _may_assume_type(each, of_dead=bool(dead))]
    has_reason = message.matches("reason") or subject.matches("reason")
    yield from (
        f"ask.event.{event_type}" for event_type in types if not (event_type == "quarrel" and has_reason)
    )
    if dead and dead[0].kind == "person":
        yield "ask.loved" if message.deceased or _knows_of_death(state, dead[0]) else "ask.absent"
    elif not dead and any(map(_is_anothers_illness, (message, subject))):
        yield "ask.other"
    yield from _time_questions(state, message, subject)
    # Someone who has begun to speak warmly of the dead is not led back to the death.
    bad = tone_of(message) == "bad" or (tone_of(subject) == "bad" and not dead and not message.feeling)
    felt = message.feeling or subject.feeling
    if bad and not felt and not state.history.replies_about(subject.id, "ask.feel", "ask.felt", "felt"):
        yield "ask.felt" if subject.happened else "ask.feels"
    yield from (f"ask.further.{event_type}" for event_type in types)
    if subject.is_memory and not (
        subject.involves_patient or subject.says_we or dead or bad or is_reminiscing(state)
    ):
        yield "ask.felt"
    elif is_reminiscence(state, subject) or (dead and not bad):
        is_occasion = (
            subject.event_type
            and EVENT_TYPES[subject.event_type].frequency != "often"
            and subject.event_type != "birth"
        )
        yield from ("ask.memory",) if is_occasion or bad else ("ask.era", "ask.memory")
    elif bad:
        if subject is message and felt and not message.event_type and not message.people:
            yield "ask.cause"
        yield from ("ask.hardest", "ask.helps", "ask.support")
    elif tone_of(subject) == "good" and (subject.happened or subject.event_type):
        yield "ask.best" if subject.happened else "ask.enjoys"
    elif subject is message and message.happened and message.involves_patient and not felt:
        yield "ask.went"
    elif (
        subject is message
        and message.event_type
        and message.involves_patient
        and message.main_relation
        and not felt
    ):
        yield "ask.feels"
    yield "ask.more"


def is_reminiscence(state: DialogueState, message: Message) -> bool:
    """Whether the turn tells of an earlier time of life. In reminiscence mode, any undated past does."""
    main = message.main_relation
    undated = main is not None and main.tense == "past" and message.age_in_days is None
    return message.is_memory or (undated and is_reminiscing(state))


def _time_questions(state: DialogueState, message: Message, subject: Message) -> Iterator[str]:
    """Ask when an undated event happened, or since when a trouble has lasted."""
    main = subject.main_relation
    dated = message.has_time or subject.has_time or state.history.replies_about(subject.id, "dated")
    if dated or main is None or (subject.event and subject.event.when) or main.habitual:
        return
    if subject.happened and subject.event_type and not state.history.replies_about(subject.id, "follows"):
        if EVENT_TYPES[subject.event_type].frequency != "often" or (
            tone_of(subject) == "bad" and not is_reminiscence(state, subject)
        ):
            yield "ask.when"
    elif main.tense == "present" and main.modality is None and tone_of(subject) == "bad":
        yield "ask.since"


def _knows_of_death(state: DialogueState, person: Entity) -> bool:
    """Whether the patient told of the death, and has never spoken of the person as alive.

    Otherwise a question in the past tense could break the news.
    """
    graph = state.graph
    relations = (r for one in graph.index(Links).turns(person.id) for r in graph.index(ByTurn).relations(one))
    knows = state.history.replies_about(person.id, "hear.death") or any(
        r.role == "patient" and states_death(r) and person.id in r.subjects for r in relations
    )
    return bool(knows) and not state.history.replies_about(person.id, "hear.absent")


def _stance_questions(message: Message) -> Iterator[str]:
    """Ask about a fear, a dream, a wish, a plan or someone's claim as such, and not as a fact."""
    main = message.main_relation
    if message.matches("harsh"):
        yield "ask.harsh" if blames_self(message) else "ask.claim"
    if any(relation.modality == "dream" for relation in message.relations):
        yield "ask.dream"
    elif fears(message) or (message.matches("worry") and tone_of(message) == "bad" and not message.happened):
        yield "ask.fear"
    elif main and main.status == "planned" and not message.mourns:
        yield "ask.plan" if message.involves_patient else "ask.feels"
    elif main and main.modality == "wish" and message.involves_patient and not (message.dead or main.negated):
        yield "ask.wish"
    elif any(relation.status == "reported" and relation.tense == "past" for relation in message.relations):
        yield "ask.claim"


def _may_assume_type(message: Message, *, of_dead: bool) -> bool:
    """Whether a question may take the event's type for granted.

    The event must be real, be the patient's own, and have the tone that is usual for its type.
    """
    main = message.main_relation
    if message.event_type is None or main is None or main.status not in ("happened", "negated"):
        return False
    usual = EVENT_TYPES[message.event_type]
    if of_dead and usual.theme != "loss" and not (usual.frequency == "once" and usual.valence > 0):
        return False
    # "I can't sleep" tells of poor sleep, but "we didn't argue" of no quarrel.
    if main.negated and not (usual.theme in TOLD_BY_DENIAL and tone_of(message) == "bad"):
        return False
    if (tone_of(message) == "bad" and usual.valence > 0) or (
        tone_of(message) != "bad" and usual.valence <= -0.5
    ):
        return False
    if message.is_memory and (usual.theme == "health" or (usual.frequency == "often" and not usual.ages)):
        return False
    # The classifier takes any news of a grandchild for a birth, and a long marriage for a wedding.
    if message.event_type in BIRTHS:
        return message.matches("baby")
    return not message.matches("lasted") and (
        message.involves_patient or usual.theme == "loss" or message.event_type == "pet"
    )


def _is_anothers_illness(message: Message) -> bool:
    is_care = message.theme == "health" or message.event_type == "caregiving"
    return (
        is_care
        and tone_of(message) == "bad"
        and bool(message.main_relation and not message.involves_patient and not message.is_memory)
    )


def _is_stranger(state: DialogueState, message: Message) -> bool:
    """Whether the turn names one new person, and does not say who they are."""
    if len(message.people) != 1 or message.theme in ("love", "loss"):
        return False
    [person] = message.people
    if not person.proper_name or person.concept or turn_of(person.id) != message.id:
        return False
    # An unknown word in lower case is more often slang or a slip than a name.
    has_capital = person.proper_name.title() in message.turn.text[1:]
    return has_capital or name_sense(person.proper_name, state.language) is not None


def _lacks_company(message: Message) -> bool:
    """Whether the turn leaves open who else was there."""
    unknown = any(entity.kind == "unresolved" for entity in message.entities)
    return not (
        message.people
        or unknown
        or message.matches("alone")
        or message.says_we
        or (message.event and message.event.people)
    )


def recurrence_remark(state: DialogueState, message: Message) -> Response | None:
    """Remark that something has happened again: "that's the third time this month".

    Only separate occasions in quotable turns count. A story that is told again is not a new occasion.
    """
    event = message.event
    if not (event and event.pattern and message.event_type and message.happened) or message.is_memory:
        return None
    if (
        abs(EVENT_TYPES[message.event_type].valence) < -state.settings.bad_valence
        or tone_of(message) == "neutral"
    ):
        return None
    graph, events_index = state.graph, state.graph.index(EventIndex)
    today = graph.local_day(message.turn.said_at)
    occasions: dict[date, str] = {}
    for other in events_index.occasions_like(event):
        day = _day(state, other)
        if day and (today - day).days < MONTH_DAYS:
            own = (turn_id for turn_id in events_index.turns(other) if may_quote(graph, turn_id))
            if turn_id := next(own, None):
                occasions.setdefault(day, turn_id)
    ordinals = dialogue_data(state.language).calendar.ordinals
    sessions = {session_of(graph, graph.turns[turn_id]) for turn_id in occasions.values()}
    if message.id not in occasions.values() or len(sessions) < 2:
        return None
    if not state.settings.recurring_from <= len(occasions) <= len(ordinals):
        return None
    name = "hear.again" if min(occasions).month == today.month else "hear.again_lately"
    return state.say(name, nth=ordinals[len(occasions) - 1]) + Response(quotes=(*occasions.values(),))


def _day(state: DialogueState, event: Event) -> date | None:
    """The day of an occasion. An undated one counts only if it was told with "again", as of that day."""
    if event.when:
        return event.when.days[0] if event.when.days else None
    telling = state.graph.tellings[event.telling_ids[0]]
    return state.graph.local_day(state.graph.turns[telling.turn_id].said_at) if telling.again else None
