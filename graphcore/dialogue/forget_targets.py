"""Finds the messages that a request to forget means. They are the patient's own, and never a mere request."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from graphcore.dialogue.forget_requests import (
    ForgetRequest,
    is_about_status,
    is_confirmation,
    read_request,
    request_in,
)
from graphcore.dialogue.intents import dialogue_data
from graphcore.dialogue.recall import NamedSubject, just_recalled
from graphcore.dialogue.state import DialogueState, moves_of
from graphcore.dialogue.understanding import Message
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.parse import Parse
from graphcore.model.sessions import session_of
from graphcore.model.truth import Turn
from graphcore.model.vectors import unpack
from graphcore.search.passages import terms

TARGET = "forget.target"
"""The move by which a reply marks each message that it offers to delete."""
A_FEW = 3
"""How many "my last few messages" or "all of that" are."""


class Selection(NamedTuple):
    messages: Sequence[Turn]
    """In the order said. The patient is shown these."""
    along: Sequence[Turn] = ()
    """The requests that led up to this one or that name the subject, and another bot's answers about it."""
    is_guess: bool = False
    """No message has the subject's words, and this one is nearest in meaning."""
    older: int = 0
    """How many messages on the subject are left out, because there are too many to show."""


def select_messages(state: DialogueState, parse: Parse, request: ForgetRequest) -> Selection:
    if request.scope == "session":
        return _todays(state)
    if request.scope == "subject" and (subject := NamedSubject(state, parse, request.named)).terms:
        return _on_subject(state, parse, subject, request.named)
    if request.scope == "this":
        return _selection(state, [state.turn])
    informative = _informative(state, state.earlier_turns)
    if request.scope == "several":
        return _selection(state, islice(informative, _number(state, request.named)))
    if request.scope == "before":
        return _selection(state, islice(informative, 1, 2))
    if request.scope != "last" and (recalled := just_recalled(state)):
        return _selection(state, (state.graph.turns[turn_id] for turn_id in recalled))
    if request.scope == "those":
        number = _number(state, request.named)
        return _selection(
            state,
            list(islice(_informative(state, state.session_turns), number)) or islice(informative, number),
        )
    latest = []
    for turn in islice(informative, A_FEW):
        latest.append(turn)
        # Where the message before may be the one that is meant, the patient is shown both.
        if not (_may_be_request(state, turn) or (request.scope == "that" and _only_follows_up(state, turn))):
            break
    return _selection(state, latest)


def message_before(state: DialogueState, turn: Turn) -> Selection:
    """Select the message before this turn, as the patient asks with "no, the one before that"."""
    earlier = state.graph.index(ByTurn).last_before(turn, state.settings.session_reach)
    return _selection(state, islice(_informative(state, reversed(earlier)), 1))


def with_offered(selection: Selection, offered: Sequence[Turn]) -> Selection:
    """Add the messages already offered to a selection, as for "and the one about my mum too"."""
    return selection._replace(messages=sorted({*selection.messages, *offered}, key=in_time))


def _selection(state: DialogueState, messages: Iterable[Turn], along: Iterable[Turn] = ()) -> Selection:
    """Adds each message's corrections ("I meant 2016"), and the requests just before this one."""
    chosen = list(messages)
    chosen += [state.graph.turns[one] for turn in chosen for one in state.history.corrections(turn.id)]
    own = (turn for turn in state.session_turns if turn.role == "patient")
    leading_up = takewhile(lambda turn: _asks_to_forget(state, turn) and not is_confirmation(turn.text), own)
    return Selection(sorted(dict.fromkeys(chosen), key=in_time), [*along, *leading_up])


def _informative(state: DialogueState, turns: Iterable[Turn]) -> Iterator[Turn]:
    """The turns in which the patient told the agent something: not a request, an "ok" or a "hello"."""
    for turn in turns:
        if not _is_chat_message(state, turn):
            continue
        if _discloses(state, turn) or not (_is_bare(state, turn) or _is_request(state, turn)):
            yield turn


def _is_bare(state: DialogueState, turn: Turn) -> bool:
    if _answers_crisis_reply(state, turn) and not _informs(state, turn):
        return True
    return Message(state, turn.id).is_minimal or bool(state.history.replies_about(turn.id, "bare"))


def _informs(state: DialogueState, turn: Turn) -> bool:
    """The turn states something of its own, beyond a question, an order or a yes or no."""
    has_statement = any(unit.act == "inform" for unit in state.graph.index(ByTurn).units(turn.id))
    return has_statement and bool(Message(state, turn.id).relations)


def _is_chat_message(state: DialogueState, turn: Turn) -> bool:
    """The patient said it to the agent, and not in a session that was imported."""
    session = session_of(state.graph, turn)
    return turn.role == "patient" and (session == state.session_name or session in state.history.sessions)


def _discloses(state: DialogueState, turn: Turn) -> bool:
    return any(not flag.false_alarm for flag in state.graph.index(ByTurn).flags(turn.id))


def _asks_to_forget(state: DialogueState, turn: Turn) -> bool:
    """The turn is a request to forget, or the confirmation word, and holds no secret of its own."""
    if any(reply.quotes[0] == turn.id for reply in state.history.replies_about(turn.id, TARGET)):
        return False
    request = request_in(state, turn)
    return is_confirmation(turn.text) or (request is not None and request.scope != "this")


def _is_request(state: DialogueState, turn: Turn) -> bool:
    """The turn only asks something of the agent: to forget, to recall, to say who reads the chat."""
    was_answered_as_one = bool(state.history.replies_about(turn.id, "request"))
    if not (was_answered_as_one or session_of(state.graph, turn) == state.session_name):
        return False
    if _asks_to_forget(state, turn) or is_about_status(state, turn):
        return True
    return was_answered_as_one and not _informs(state, turn) and request_in(state, turn) is None


def _may_be_request(state: DialogueState, turn: Turn) -> bool:
    request = read_request(state.parse_of(turn.id))
    return request.probability >= state.settings.possible_request and request.scope not in ("this", "subject")


def _only_follows_up(state: DialogueState, turn: Turn) -> bool:
    """The turn remarks on the message before it ("that was stupid of me"), or answers a crisis reply."""
    if _discloses(state, turn):
        return False
    is_remark = read_request(state.parse_of(turn.id)).remark_probability >= state.settings.sure_remark
    return is_remark or _answers_crisis_reply(state, turn)


def _answers_crisis_reply(state: DialogueState, turn: Turn) -> bool:
    before = state.graph.index(ByTurn).before(turn)
    return before is not None and any(move.name.startswith("crisis") for move in moves_of(before))


def _number(state: DialogueState, span: tuple[int, int]) -> int:
    word = state.matcher.folded[slice(*span)]
    if re.fullmatch(r"[1-9]\d?", word):
        return int(word)
    return dialogue_data(state.language).numbers.get(word, A_FEW)


def _todays(state: DialogueState) -> Selection:
    graph, today = state.graph, state.graph.local_day(state.turn.said_at)
    turns = [
        turn
        for turn in takewhile(lambda turn: turn != state.turn, graph.index(ByTurn).turns)
        if _is_chat_message(state, turn)
        if session_of(graph, turn) == state.session_name or graph.local_day(turn.said_at) == today
    ]
    requests = [turn for turn in turns if _asks_to_forget(state, turn) and not _discloses(state, turn)]
    return _selection(state, (turn for turn in turns if turn not in requests), requests)


def _on_subject(
    state: DialogueState, parse: Parse, subject: NamedSubject, span: tuple[int, int]
) -> Selection:
    messages, along = [], []
    for turn in subject.turns():
        if turn.role == "patient" and not _is_request(state, turn):
            messages.append(turn)
        elif turn.role == "patient" or (turn.role == "agent" and not turn.quotes):
            along.append(turn)
    recent = [turn for turn in messages if session_of(state.graph, turn) == state.session_name]
    if recent and len(messages) > state.settings.listed_to_forget:
        along = [turn for turn in along if session_of(state.graph, turn) == state.session_name]
        return _selection(state, recent, along)._replace(older=len(messages) - len(recent))
    if messages:
        return _selection(state, messages, along)
    if nearest := _nearest(state, state.turn.text[slice(*span)]):
        return _selection(state, [nearest], along)._replace(is_guess=True)
    return _selection(state, [state.turn] if _tells_subject(parse, subject) else [], along)


def _nearest(state: DialogueState, subject: str) -> Turn | None:
    """The recent message that is nearest in meaning, if any is near: "the abortion" for "a termination"."""
    wanted, passages = unpack(state.analyse(subject).vector)[0], state.graph.passages
    similarity = {
        turn: float(unpack(passages[turn.id].vector)[0] @ wanted)
        for turn in state.earlier_turns
        if turn.id in passages
    }
    near = [turn for turn in similarity if similarity[turn] >= state.settings.near_subject]
    return next(_informative(state, sorted(near, key=similarity.__getitem__, reverse=True)), None)


def _tells_subject(parse: Parse, subject: NamedSubject) -> bool:
    """The request holds the secret itself: "forget that I stole it", "I saw Tom. Forget about Tom"."""
    if any(parse.words[term.word].upos in ("VERB", "ADJ") for term in subject.terms):
        return True
    keys = {key for term in subject.terms for key in term.keys}
    return any(term not in subject.terms and not keys.isdisjoint(term.keys) for term in terms(parse))
