"""Compose the agent's reply, store it, and carry out what it promises."""

from datetime import datetime

from msgspec import Struct

from graphcore import writes
from graphcore.errors import InputError, ModelError
from graphcore.language.analyser import load_analyser
from graphcore.model.parse import LANGUAGES
from graphcore.model.truth import SOURCES_OF_FACT, Turn
from graphcore.safety.crisis import crisis_reply, failure_reply
from graphcore.settings import Settings
from graphcore.working import Draft


class Reply(Struct, frozen=True):
    turn_id: str
    text: str


def reply_to(draft: Draft, turn_id: str, now: datetime, settings: Settings) -> Reply:
    graph = draft.graph
    turn = writes.stored_turn(graph, turn_id)
    if turn.role not in SOURCES_OF_FACT:
        raise InputError("The agent replies only to a patient or a companion.")
    if stored := graph.turns.get(f"reply:{turn_id}"):
        return Reply(stored.id, stored.text)
    parse = draft.parse(turn_id)
    language = parse.language if parse else turn.language or LANGUAGES[0]
    flag = writes.risk_of(graph, turn, parse, settings)
    if flag:
        text = crisis_reply(flag.kind, language, graph.profile.country, settings.safety, again=flag.turn_id != turn_id)
    else:
        text = {"en": "I'm listening.", "it": "Ti ascolto.", "es": "Te escucho."}[language]
    said = Turn(f"reply:{turn_id}", text, turn.said_at, 0, "agent", turn.session, quotes=(turn_id,))
    try:
        parses = {said.id: load_analyser(settings.language).parse(text, language)}
    except ModelError:
        if not flag:
            return Reply("", failure_reply(language, graph.profile.country, settings.safety))
        parses = {}
    writes.add_turns(draft, [said], parses, settings, consolidate=False)
    return Reply(said.id, text)
