"""The agent's reply: composed from a snapshot with no lock held, then stored with whatever it promises."""

from collections.abc import Mapping
from datetime import datetime
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from graphcore.dialogue.forget_requests import deletion_notice
from graphcore.dialogue.policy import choose_crisis_response, choose_response, says_goodbye
from graphcore.dialogue.state import DialogueState, Response
from graphcore.errors import InputError, ModelError
from graphcore.language.analyser import load_analyser
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.in_order import spoken_language
from graphcore.model.parse import LANGUAGES, Language, Parse
from graphcore.model.truth import SOURCES_OF_FACT, Turn, stated_fields
from graphcore.pipeline import corrections, forgetting
from graphcore.pipeline.draft import Draft
from graphcore.pipeline.ingest import Batch
from graphcore.pipeline.lead_up import ParseOf
from graphcore.safety.crisis import failure_reply
from graphcore.settings import Settings


class Reply(Struct, frozen=True):
    turn_id: str | None
    """The id of the agent's turn. None for a report of failure, which is not stored: ask again later."""
    text: str
    is_goodbye: bool = False
    """Whether the patient said goodbye, and this answers it."""

    @property
    def failed(self) -> bool:
        return self.turn_id is None


class ComposedReply(Struct, frozen=True):
    """A reply that has been worded but not stored."""

    answered: Turn
    basis: object
    """The state of the graph that the wording depends on: see `_basis`."""
    reply: Reply
    turn: Turn | None = None
    """The agent's turn to store. None if it is stored already, or if the reply reports a failure."""
    parses: Mapping[str, Parse] = {}
    response: Response = Response()

    @property
    def edits_the_past(self) -> bool:
        """Whether it promises to forget or correct something, which makes its write a long one."""
        return bool(self.response.corrections or self.response.forget)


def compose_reply(
    graph: Graph, turn: Turn, parse_of: ParseOf, now: datetime, settings: Settings
) -> ComposedReply:
    """Word the reply to a stored turn. A flagged turn gets the crisis reply, which needs no model."""
    if turn.role not in SOURCES_OF_FACT:
        raise InputError("The agent replies only to a patient's or a companion's turn.")
    reply_id, basis = f"reply:{turn.id}", _basis(graph)
    if stored := _stored_reply(graph, reply_id):
        return ComposedReply(turn, basis, stored)

    parse = parse_of(turn.id)
    flag = next((one for one in graph.index(ByTurn).flags(turn.id) if not one.false_alarm), None)
    states = [
        _dialogue_state(graph, turn, parse_of, language, now, settings)
        for language in _languages(graph, turn)
    ]
    state, response, parses = states[0], None, {}
    if flag:
        response = _joined([choose_crisis_response(each, flag) for each in states])
    try:
        if parse and not flag:
            response = _joined([choose_response(each, parse) for each in states])
        if response:
            parses[reply_id] = state.analyse(response.text)
    except ModelError:
        response = response if flag else None
    if response is None:
        failures = [failure_reply(each.language, graph.profile.country, settings.safety) for each in states]
        not_deleted = deletion_notice("failed", turn.text, state.language, settings.reply)
        return ComposedReply(turn, basis, Reply(None, "\n\n".join(filter(None, [not_deleted, *failures]))))

    agents_turn = Turn(
        reply_id,
        response.text,
        # Whenever it is asked for, a reply stands right after the turn that it answers.
        turn.said_at,
        arrival=0,
        role="agent",
        session=turn.session,
        language=state.language,
        quotes=tuple(dict.fromkeys((turn.id, *response.quotes))),
        moves=tuple(map(str, response.moves)),
    )
    return ComposedReply(turn, basis, _reply_of(agents_turn), agents_turn, parses, response)


def store_reply(draft: Draft, composed: ComposedReply, settings: Settings) -> Reply | None:
    """Carry out what the reply promises, and add it as a turn. Return None if it must be composed again."""
    graph, answered, response = draft.graph, composed.answered, composed.response
    if _basis(graph) != composed.basis or answered.id not in graph.turns:
        return None
    if composed.turn is None:
        return composed.reply
    if stored := _stored_reply(graph, composed.turn.id):
        return stored
    flags = (graph.flags[flag_id] for flag_id in response.referred if flag_id in graph.flags)
    draft.put([replace(flag, forget_asked_at=flag.forget_asked_at or answered.said_at) for flag in flags])
    for correction in response.corrections:
        corrections.correct(draft, correction, settings, asked_in=answered.id)
    if response.forget:
        forgetting.forget(draft, response.forget, settings, cause="asked")
    batch = Batch(draft, composed.parses, settings)
    batch.add([composed.turn])
    batch.finish()
    return composed.reply


def _basis(graph: Graph) -> object:
    """What must not change between wording a reply and storing it, or it could say what is now withheld.

    New turns may arrive meanwhile. Whatever forgets a turn or derives the graph again raises `reworks`.
    """
    return stated_fields(graph.profile), graph.profile.reworks, dict(graph.flags), dict(graph.corrections)


def _stored_reply(graph: Graph, reply_id: str) -> Reply | None:
    stored = graph.turns.get(reply_id)
    if stored and stored.role != "agent":
        raise InputError(f"Turn {reply_id!r} has the id that this reply needs; give the turn another id.")
    return _reply_of(stored) if stored else None


def _reply_of(agents_turn: Turn) -> Reply:
    return Reply(agents_turn.id, agents_turn.text, says_goodbye(agents_turn))


def _dialogue_state(
    graph: Graph, turn: Turn, parse_of: ParseOf, language: Language, now: datetime, settings: Settings
) -> DialogueState:
    return DialogueState(
        graph,
        turn,
        language,
        now,
        settings.reply,
        settings.safety,
        settings.recall,
        settings.decay,
        settings.extract.time,
        settings.language,
        parse_of=cache(parse_of),
        analyse=cache(lambda text: load_analyser(settings.language).parse(text, language)),
    )


def _languages(graph: Graph, turn: Turn) -> list[Language]:
    """The language to reply in: the turn's, or else the patient's. With neither known, all three."""
    known = turn.language or spoken_language(graph)
    return [known] if known else list(LANGUAGES)


def _joined(responses: list[Response]) -> Response:
    """Join the same reply in several languages into one."""
    return replace(responses[0], text="\n\n".join(each.text for each in responses))
