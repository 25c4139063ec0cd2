"""Answers requests to forget. The agent offers to delete messages, and does so on a confirmation word.

An offer is a reply with a `TARGET` move for each message that it showed, so any process can take the answer.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import takewhile

from graphcore.dialogue.forget_requests import ForgetRequest, is_about_status, is_confirmation, request_in
from graphcore.dialogue.forget_targets import TARGET, Selection, message_before, select_messages, with_offered
from graphcore.dialogue.intents import PatternName, dialogue_data
from graphcore.dialogue.slots import exact_day, quotation
from graphcore.dialogue.state import DialogueState, Response, moves_of, silent_move
from graphcore.errors import ModelError
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.parse import Parse
from graphcore.model.sessions import has_clock, same_session
from graphcore.model.truth import Flag, Turn
from graphcore.search.discretion import may_quote
from graphcore.search.passages import FUNCTION_WORDS

ALONG = "forget.along"
"""Marks a request, or another bot's answer, that goes with the targets without being shown."""
UNCLEAR_ANSWERS: tuple[PatternName, ...] = ("yes", "okay", "unclear")
"""Answers to an offer that neither confirm nor refuse it, so that the agent makes it again."""
OUTCOMES = ("forget.done", TARGET, "forget.not_found", "forget.everything")
"""The moves that answer a request. Only the first deletes."""
OPENING_WORDS = 4
UNFINISHED_REACH = 20
"""A confirmation whose deletion has not finished is looked for among so many turns."""


def respond(state: DialogueState, parse: Parse) -> Response | None:
    """The reply to a request to forget, or to an answer to an offer. None if the turn is neither."""
    offered = _just_offered(state)
    if is_confirmation(state.turn.text):
        return _confirmed(state, parse, offered)
    request = request_in(state, state.turn)
    if offered:
        return _to_answer(state, parse, request, offered)
    if request:
        return _offer(state, parse, request)
    return _status(state) if is_about_status(state, state.turn) else None


def _to_answer(
    state: DialogueState, parse: Parse, request: ForgetRequest | None, offered: list[Turn]
) -> Response | None:
    """The reply to the turn after an offer, if that is not the confirmation word."""
    if request is None and (state.matches("keep") or state.matches("no")):
        return state.say("forget.kept")
    is_unclear = any(map(state.matches, UNCLEAR_ANSWERS)) or not any(map(str.isalnum, state.turn.text))
    if is_unclear or is_about_status(state, state.turn) or is_confirmation(state.turn.text.strip("¿?")):
        return _offer_again(state, offered)
    if request is None:
        return None
    if request.scope == "that" or (request.scope == "those" and len(offered) > 1):
        return _offer_again(state, offered)
    if request.scope == "everything":
        return _offer(state, parse, request)
    found = (
        message_before(state, offered[0])
        if request.scope == "before"
        else select_messages(state, parse, request)
    )
    return _offer_of(state, with_offered(found, offered) if state.matches("as_well") else found)


def _status(state: DialogueState) -> Response:
    """The reply to "is it deleted?" or "don't delete that": what came of the last request, in any session."""
    if _unfinished(state):
        return state.say("forget.unfinished", word=dialogue_data(state.language).confirmation)
    outcomes = [(arrival, name) for (name, _), arrival in state.history.last_used.items() if name in OUTCOMES]
    was_deleted = max(outcomes, default=(0, ""))[1] == "forget.done"
    is_held = any(flag.forget_asked_at and not flag.acknowledged_at for flag in state.graph.flags.values())
    outcome = state.say("forget.already" if was_deleted else "forget.lapsed")
    return outcome + (state.say("forget.still_held") if is_held else None)


def reminder(state: DialogueState) -> Response | None:
    """Say that an offered message is still stored, if the patient talks of something else instead."""
    if _just_offered(state):
        return state.say("forget.lapsed")
    if _unfinished(state) and not state.last_move("forget.unfinished", within=None):
        return state.say("forget.unfinished", word=dialogue_data(state.language).confirmation)
    return None


def referral_of(state: DialogueState) -> Response | None:
    """Leave a request to the clinician if it discloses a risk itself: "forget that I wanted to die"."""
    parse = state.parse_of(state.turn.id)
    # The crisis reply that this is part of must not depend on a model.
    with suppress(ModelError):
        if parse and state.turn.role == "patient" and (request := request_in(state, state.turn)):
            return _referral(
                state, _open_flags(state, [state.turn, *select_messages(state, parse, request).messages])
            )
    return None


def offered_by(graph: Graph, reply: Turn) -> list[Turn]:
    """The messages that a reply offered to delete."""
    return _marked(graph, reply, TARGET)


def confirmed_by(graph: Graph, answer: Turn) -> list[Turn]:
    """The messages that a turn confirmed the deletion of, and that are still stored."""
    return _offered_before(graph, answer) if is_confirmation(answer.text) else []


def _marked(graph: Graph, reply: Turn, name: str) -> list[Turn]:
    marked = (move.about for move in moves_of(reply) if move.name == name)
    return [graph.turns[turn_id] for turn_id in marked if turn_id in graph.turns]


def _offered_before(graph: Graph, answer: Turn) -> list[Turn]:
    """What the reply just before a turn offered. The patient must have been able to read the offer."""
    earlier = reversed(graph.index(ByTurn).last_before(answer, UNFINISHED_REACH))
    offer = next((turn for turn in earlier if same_session(graph, turn, answer)), None)
    if offer is None or offer.arrival > answer.arrival or answer.role != "patient":
        return []
    return offered_by(graph, offer)


def _just_offered(state: DialogueState) -> list[Turn]:
    return _offered_before(state.graph, state.turn)


def _unfinished(state: DialogueState) -> list[Turn]:
    """What the patient confirmed since the last offer, if its deletion failed or is still running."""
    since_offer = takewhile(
        lambda turn: not offered_by(state.graph, turn), state.session_turns[:UNFINISHED_REACH]
    )
    return [target for turn in since_offer for target in confirmed_by(state.graph, turn)]


def _confirmed(state: DialogueState, parse: Parse, offered: list[Turn]) -> Response:
    """The reply to the confirmation word. With no offer standing it deletes nothing."""
    if targets := offered or _unfinished(state):
        return _deletion(state, targets)
    for age, reply in enumerate(turn for turn in state.session_turns if turn.moves):
        if any(move.name == "forget.done" for move in moves_of(reply)):
            return state.say("forget.already")
        if age < state.settings.rest_replies and (lapsed := offered_by(state.graph, reply)):
            return _offer_again(state, lapsed)
    return _offer(state, parse, ForgetRequest("that"))


def _deletion(state: DialogueState, targets: Sequence[Turn]) -> Response:
    """The response that deletes the messages. Its "it's deleted" is stored in the same commit."""
    free = _unflagged(state, targets)
    offers = [reply for turn in free for reply in state.history.replies_about(turn.id, TARGET)]
    requests = [state.graph.turns[offer.quotes[0]] for offer in offers]
    along = [turn for offer in offers for turn in _marked(state.graph, offer, ALONG)]
    gone = dict.fromkeys(turn.id for turn in _unflagged(state, [*free, *requests, *along]))
    done = state.say("forget.done") if free else state.say("forget.lapsed")
    was_referred = any(move.name == "forget.referred" for offer in offers for move in moves_of(offer))
    held = _referral(state, _open_flags(state, targets)) or (
        state.say("forget.still_held") if was_referred else None
    )
    return done + Response(forget=tuple(gone)) + held


def _offer(state: DialogueState, parse: Parse, request: ForgetRequest) -> Response:
    if request.scope == "everything":
        return state.say("forget.everything")
    return _offer_of(state, select_messages(state, parse, request))


def _offer_of(state: DialogueState, selection: Selection) -> Response:
    referral = _referral(state, _open_flags(state, [*selection.messages, *selection.along]))
    free = _unflagged(state, selection.messages)
    if not free:
        return referral or state.say("forget.not_found")
    response = referral or Response()
    if selection.is_guess:
        response += state.say("forget.guess")
    response += _shown(state, free) + silent_move(ALONG, *(turn.id for turn in selection.along))
    if selection.older:
        response += state.say("forget.older", count=str(selection.older))
    if len(free) > 1:
        response += state.say("forget.only_one")
    if free != [state.turn]:
        response += state.say("forget.with_request")
    return response + state.say("forget.confirm", word=dialogue_data(state.language).confirmation)


def _offer_again(state: DialogueState, targets: Sequence[Turn]) -> Response:
    return _shown(state, targets) + state.say("forget.again", word=dialogue_data(state.language).confirmation)


def _shown(state: DialogueState, targets: Sequence[Turn]) -> Response:
    """Say which messages would go, and mark them as offered."""
    marks, count = silent_move(TARGET, *(turn.id for turn in targets)), str(len(targets))
    if len(targets) > state.settings.listed_to_forget:
        latest = "; ".join(_identified(state, turn) for turn in targets[-state.settings.quotes_a_reply :])
        since = exact_day(state, state.graph.local_day(targets[0].said_at))
        return marks + state.say("forget.found_many", count=count, day=since, quotes=latest)
    listed = "; ".join(_identified(state, turn) for turn in targets)
    if len(targets) > 1:
        return marks + state.say("forget.found", count=count, quotes=listed)
    if may_quote(state.graph, targets[0].id):
        return marks + state.say("forget.found_one", quotes=listed)
    return marks + state.say("forget.unshown_one", message=listed)


def _identified(state: DialogueState, turn: Turn) -> str:
    """Point out a message by quoting it or, if it may not be repeated, by its place, time and opening."""
    if may_quote(state.graph, turn.id):
        return quotation(state, turn).text
    own = [one for one in (state.turn, *state.session_turns) if one.role == "patient"]
    time = f"{state.graph.local_time(turn.said_at):%H:%M}"
    if turn not in own:
        day = exact_day(state, state.graph.local_day(turn.said_at))
        key = "forget.which.older" if has_clock(state.graph, turn) else "forget.which.untimed"
        place = state.say(key, day=day, time=time)
    elif (back := own.index(turn)) > 1:
        place = state.say("forget.which.recent", back=str(back), time=time)
    else:
        place = state.say("forget.which.previous" if back else "forget.which.this", time=time)
    if opening := _opening(state, turn):
        place = state.say("forget.which.begins", message=place.text, opening=opening)
    return place.text[0].lower() + place.text[1:]


def _opening(state: DialogueState, turn: Turn) -> str | None:
    """The function words that a message begins with ("When I was…"), which tell an onlooker nothing."""
    parse = state.parse_of(turn.id)
    words = parse.words[:OPENING_WORDS] if parse else ()
    opening = list(takewhile(lambda word: word.upos in FUNCTION_WORDS - {"PUNCT"}, words))
    return (
        dialogue_data(state.language).quotation.format(f"{turn.text[: opening[-1].end]}…")
        if opening
        else None
    )


def _open_flags(state: DialogueState, turns: Iterable[Turn]) -> list[Flag]:
    flags = state.graph.index(ByTurn).flags
    return [flag for turn in turns for flag in flags(turn.id) if flag.acknowledged_at is None]


def _unflagged(state: DialogueState, turns: Iterable[Turn]) -> list[Turn]:
    """The turns with no open flag. Only a clinician may delete the others."""
    return [turn for turn in turns if not _open_flags(state, [turn])]


def _referral(state: DialogueState, flags: Sequence[Flag]) -> Response | None:
    referred = tuple(dict.fromkeys(flag.id for flag in flags))
    return state.say("forget.referred") + Response(referred=referred) if flags else None
