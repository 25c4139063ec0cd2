"""The dialogue policy: chooses the response to a turn.

Safety comes first, then what the patient asks for, then listening. docs/replies.md lists the order. Most
steps return None when they do not apply, and the first response wins. The responses to greetings, goodbyes,
short answers and questions about the agent are at the end of this module.
"""

from graphcore.dialogue import forgetting
from graphcore.dialogue.active_listening import (
    acknowledgement,
    follow_up_questions,
    is_sensitive,
    listening_responses,
    new_subject_prompts,
    respond_about_dead,
)
from graphcore.dialogue.corrections import accept_correction, accept_do_not_raise
from graphcore.dialogue.crisis import (
    crisis_follow_up,
    crisis_response,
    goodbye_after_crisis,
    with_help_numbers,
)
from graphcore.dialogue.forget_requests import request_in
from graphcore.dialogue.initiative import (
    END_REMINISCENCE,
    START_REMINISCENCE,
    is_reminiscing,
    reminiscence_prompt,
)
from graphcore.dialogue.intents import PatternName
from graphcore.dialogue.recall import answer_from_memory
from graphcore.dialogue.state import DialogueState, Response, moves_of, silent_move
from graphcore.dialogue.understanding import Message, fears, tone_of
from graphcore.model.by_turn import ByTurn
from graphcore.model.parse import Parse
from graphcore.model.truth import Flag, Turn
from graphcore.search.ranking import rank

SUBJECT_MOVES = (
    "ask",
    "open",
    "recall.check",
    "correct",
    "decline",
    "courtesy.go_on",
    "courtesy.unclear",
)
"""The moves whose `about` is the turn that began the present subject."""
PATIENT_ONLY_INTENTS: tuple[PatternName, ...] = ("recall", "recall_all", "others_words")

INTENTS_ABOUT_AGENT: tuple[PatternName, ...] = ("software", "readers", "help", "attending")
OUT_OF_SCOPE_INTENTS: tuple[PatternName, ...] = ("medical", "advice", "others_words")
INVITATIONS = ("ask.open", "ask.more", "ask.gentle", "ask.care", "ask.who", "recall.nothing")
"""A "yes" to one of these questions means that the patient is about to say more."""


def choose_crisis_response(state: DialogueState, flag: Flag) -> Response:
    """The response to a flagged turn. It needs no model."""
    is_due = state.is_first_reply or state.matches("software") or state.matches("readers")
    response = crisis_response(state, flag, state.say("notice.crisis") if is_due else None)
    return response + (state.say("language.crisis") if state.turn.unread_languages else None)


def choose_response(state: DialogueState, parse: Parse) -> Response:
    """The response to a turn that discloses no risk, with a notice if some of it is in another language."""
    if not state.turn.unread_languages:
        return _respond_to_turn(state, parse)
    if state.turn.language:
        return _respond_to_turn(state, parse) + with_help_numbers(state, "language.some")
    opening = (_session_notice(state) or Response()) + forgetting.reminder(state)
    return opening + with_help_numbers(state, "language.all")


def _respond_to_turn(state: DialogueState, parse: Parse) -> Response:
    """Try each kind of response in order: forgetting, other intents, short turns, and then listening."""
    message = Message(state, state.turn.id, parse)
    opening = _session_notice(state) or Response()
    if state.turn.role == "companion":
        return opening + _respond_to_companion(state, message)
    if on_forgetting := forgetting.respond(state, parse):
        return opening + silent_move("request", message.id) + on_forgetting
    opening += forgetting.reminder(state)
    last = state.last_move(*SUBJECT_MOVES)
    subject = Message(state, last.about) if last and last.about in state.graph.turns else None
    if asked := _respond_to_intent(state, parse, message, subject):
        return opening + asked
    if candidates := _short_turn_responses(state, message, subject):
        opening += silent_move("bare", message.id)
    else:
        candidates = listening_responses(state, parse, message, subject)
    return _best_ranked(state, [opening + candidate for candidate in candidates])


def _respond_to_intent(
    state: DialogueState, parse: Parse, message: Message, subject: Message | None
) -> Response | None:
    """The response to what the patient asks for, or None if the turn asks for nothing."""
    request = silent_move("request", message.id)
    if found := _answer_about_agent(state):
        return request + found
    if found := _answer_goodbye(state, message) or crisis_follow_up(state):
        return found
    if found := accept_do_not_raise(state, parse, subject) or _follow_steering(state, subject):
        return request + found
    if found := _decline_out_of_scope(state, message, subject):
        return found
    if found := answer_from_memory(state, parse):
        return request + found
    return accept_correction(state, parse, message, subject) or _decline_question(state, message, subject)


def _respond_to_companion(state: DialogueState, message: Message) -> Response:
    """Listen to a relative, who is told nothing that the patient said and can delete nothing."""
    if found := _answer_about_agent(state) or _answer_goodbye(state, message) or crisis_follow_up(state):
        return found
    if any(map(state.matches, PATIENT_ONLY_INTENTS)) or request_in(state, state.turn):
        return state.say("decline.companion")
    if declined := _decline_out_of_scope(state, message, None):
        return declined
    if not message.relations:
        return state.say("ask.start")
    return acknowledgement(state, message, message, sober=True) + state.say("ask.more")


def _best_ranked(state: DialogueState, candidates: list[Response]) -> Response:
    """The best candidate by `rank`, with a head start for the earlier ones."""
    shortlist = candidates[: state.settings.shortlist]
    if len(shortlist) == 1:
        return shortlist[0]
    parsed = [state.analyse(candidate.text) for candidate in shortlist]
    scores = rank(state.graph, parsed, state.now, state.recall_settings, state.decay_settings)
    best = max(range(len(shortlist)), key=lambda place: state.settings.rank_weight * scores[place] - place)
    return shortlist[best]


def _session_notice(state: DialogueState) -> Response | None:
    """Open a session by saying that the agent is software, who can read it, and that nobody watches."""
    if not state.is_first_reply:
        return None
    return state.say("notice.again" if state.history.sessions else "notice.first")


def _answer_about_agent(state: DialogueState) -> Response | None:
    """Answer what the agent is and does. In a first reply, the session notice gives some of the answers."""
    asked = [name for name in INTENTS_ABOUT_AGENT if state.matches(name)]
    answers = [
        state.say(f"itself.{name}")
        for name in asked
        if name in ("help", "attending") or not state.is_first_reply
    ]
    return sum(answers, Response()) if asked else None


def _decline_out_of_scope(state: DialogueState, message: Message, subject: Message | None) -> Response | None:
    """Decline to diagnose, to advise, or to repeat what someone else has said."""
    name = next(filter(state.matches, OUT_OF_SCOPE_INTENTS), None)
    if name is None:
        return None
    return _acknowledge_bad_news(state, message) + state.say(f"decline.{name}", (subject or message).id)


def _acknowledge_bad_news(state: DialogueState, message: Message) -> Response:
    """Acknowledge any bad news that comes in the same turn as a question or a goodbye."""
    has_fact = any(relation.status in ("happened", "negated") for relation in message.relations)
    has_more = len(state.graph.index(ByTurn).units(message.id)) > 1
    if has_fact and has_more and (message.event_type or message.feeling) and tone_of(message) == "bad":
        return acknowledgement(state, message, message)
    return Response()


def _answer_goodbye(state: DialogueState, message: Message) -> Response | None:
    if not any(unit.act == "goodbye" for unit in state.graph.index(ByTurn).units(message.id)):
        return None
    goodbye = goodbye_after_crisis(state) if state.flags else state.say("courtesy.goodbye")
    return _acknowledge_bad_news(state, message) + goodbye


def says_goodbye(reply: Turn) -> bool:
    """Whether a stored reply answered a goodbye."""
    return any(move.name in ("courtesy.goodbye", "care.goodbye") for move in moves_of(reply))


def _follow_steering(state: DialogueState, subject: Message | None) -> Response | None:
    """Respond when the patient changes or drops the subject, is stuck, or complains."""
    dropped = silent_move("drop", subject.id) if subject else Response()
    if state.matches("present"):
        return END_REMINISCENCE + state.say("aside.now") + state.say("ask.start")
    accepts_offer = state.last_move("open.offer") and (state.matches("yes") or state.matches("okay"))
    if state.matches("reminisce") or accepts_offer:
        return START_REMINISCENCE + state.say("courtesy.gladly") + reminiscence_prompt(state)
    if state.matches("drop"):
        return dropped + state.say("aside.dropped") + state.say("ask.instead")
    if state.matches("never_mind"):
        return dropped + state.say("aside.never_mind")
    if state.matches("stuck"):
        return state.say("courtesy.stuck") + state.say("ask.day")
    if state.matches("complaint"):
        return state.say("courtesy.complaint")
    if state.matches("unclear"):
        return state.say("courtesy.unclear", subject.id if subject else "")
    return None


def _decline_question(state: DialogueState, message: Message, subject: Message | None) -> Response | None:
    """Say that the agent cannot answer, if the turn ends with a question that nothing else has answered."""
    units = state.graph.index(ByTurn).units(message.id)
    asks = bool(units) and units[-1].act == "question"
    if not asks or state.matches("how_are_you") or state.matches("rhetorical") or message.is_minimal:
        return None
    if fears(message) and message.matches("what_if") and not message.dead:
        return None
    if message.dead and not message.deceased and not state.matches("why"):
        return respond_about_dead(state, message.dead[0])
    name = "decline.why" if state.matches("why") else "decline.unknown"
    about = subject if subject and not message.event_type else message
    return _acknowledge_bad_news(state, message) + state.say(name, about.id)


def _short_turn_responses(state: DialogueState, message: Message, subject: Message | None) -> list[Response]:
    """The candidate responses to "hello", "thanks", "yes" or "I don't know". Empty if the turn tells more."""
    if not message.is_minimal:
        return [] if _tells_more(state, message) else _answer_greeting(state)
    if state.matches("fine") and not state.matches("okay"):
        return [
            state.say("hear.neutral" if state.flags else "hear.fine") + prompt
            for prompt in new_subject_prompts(state)
        ]
    acknowledged = Response()
    if state.matches("unsure"):
        acknowledged = state.say("courtesy.unsure")
    elif state.matches("nothing") or state.matches("no"):
        acknowledged = state.say("aside.now")
    return [acknowledged + prompt for prompt in _prompts_after_short_turn(state, message, subject)]


def _tells_more(state: DialogueState, message: Message) -> bool:
    """Whether the turn has a feeling or a statement, and so is more than a greeting or thanks."""
    units = state.graph.index(ByTurn).units(message.id)
    longest = max((len(state.turn.text[unit.start : unit.end].split()) for unit in units), default=0)
    informs = any(unit.act == "inform" for unit in units) and bool(message.relations)
    return message.feeling is not None or (informs and longest > 2)


def _answer_greeting(state: DialogueState) -> list[Response]:
    # "Hola, qué tal" is only a greeting, and the notice has just said what the agent is.
    if state.matches("how_are_you") and (not state.is_first_reply or "?" in state.turn.text):
        acknowledged = state.say("itself.well")
    elif state.matches("greeting") or state.matches("how_are_you"):
        acknowledged = Response() if state.is_first_reply else state.say("courtesy.hello")
    elif state.matches("thanks"):
        acknowledged = state.say("courtesy.welcome")
    else:
        return []
    return [acknowledged + prompt for prompt in new_subject_prompts(state)]


def _prompts_after_short_turn(
    state: DialogueState, message: Message, subject: Message | None
) -> list[Response]:
    """In a lull, ask once more about the subject, then try a new one, and then offer to stop."""
    if state.last_move("recall.check"):
        return [state.say("ask.open")]
    if state.matches("yes") and state.last_move(*INVITATIONS):
        return [state.say("courtesy.go_on", subject.id if subject else "")]
    lull = state.reply_moves[: state.settings.rest_replies]
    is_tired = len(lull) == state.settings.rest_replies and all(
        any(m.name == "bare" for m in reply) for reply in lull
    )
    if is_tired and not state.flags and not state.last_move("open.offer"):
        return [state.say("courtesy.rest")]
    needs_care = is_sensitive(state, subject) if subject else bool(state.flags)
    if needs_care:
        return [state.say("ask.gentle", subject.id if subject else "")]
    if (
        subject
        and not state.last_move("bare")
        and (question := next(follow_up_questions(state, message, subject), None))
    ):
        return [question]
    if not state.last_move("ask.open", "ask.start", "ask.instead", "open.offer", "courtesy.rest"):
        return new_subject_prompts(state)
    if state.last_move("ask.start") and state.has_unused_variant("ask.day"):
        return [state.say("ask.day")]
    offered = state.last_move("open.offer", "mode", within=None) or is_reminiscing(state)
    return [state.say("courtesy.rest" if offered else "open.offer")]
