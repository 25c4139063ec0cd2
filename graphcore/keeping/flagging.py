"""Which flags a write raises, and what becomes of them when turns are forgotten."""

from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from graphcore.errors import ModelError
from graphcore.keeping.draft import Draft
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.graph import Graph
from graphcore.model.parse import Parse
from graphcore.model.truth import Flag, Turn
from graphcore.recall.links import sitting
from graphcore.safety.screen import screen
from graphcore.settings import Settings


def risk_of(graph: Graph, turn: Turn, parse: Parse | None, settings: Settings) -> Flag | None:
    """By the patterns alone, if the model fails."""
    past = datetime.now(UTC) - turn.said_at > timedelta(days=settings.live_days)
    try:
        return screen(graph, turn, parse, past=past, settings=settings.safety)
    except ModelError:
        return screen(graph, turn, None, past=past, settings=settings.safety)


def raise_flag(draft: Draft, turn: Turn, settings: Settings, *, screened: bool = False) -> Flag | None:
    """The flag that stands for the turn. If it was `screened` before, one that is acknowledged will do."""
    flag = risk_of(draft.graph, turn, draft.parse(turn.id), settings)
    if flag is None or flag.id in draft.graph.flags:
        return flag
    if screened and _alike(draft.graph, flag, turn):
        return None
    draft.put([flag])
    draft.raised.append(flag)
    return flag


def pass_on(draft: Draft, lost: Flag, before: Graph, settings: Settings) -> None:
    """One flag stood for all the session's disclosures of its kind, and the others were not forgotten."""
    graph, raised_by = draft.graph, before.turns[lost.turn_id]
    others = _alike(graph, lost, raised_by)
    for turn in graph.index(ByTurn).turns:
        if sitting(graph, turn) != sitting(graph, raised_by):
            continue
        came_first = turn.arrival < raised_by.arrival and in_time(turn) < in_time(raised_by)
        found = None if came_first and others else risk_of(graph, turn, draft.parse(turn.id), settings)
        if found is None and risk_of(before, replace(turn, follows_gap=False), None, settings) == lost:
            # A bare answer, whose question has gone too.
            found = Flag(f"flag:{turn.id}", lost.kind, turn.id, turn.text, turn.said_at, turn.session)
        if found and found.kind == lost.kind and (lost.acknowledged_at or not found.acknowledged_at):
            if found.id not in graph.flags:
                kept = ("past", "acknowledged_by", "acknowledged_at")
                draft.put([replace(found, **{name: getattr(lost, name) for name in kept})])
            return


def without_lost_questions(graph: Graph) -> list[Flag]:
    """The flag of a bare answer quotes the question too, but not once that is forgotten."""
    trimmed = []
    for flag in graph.flags.values():
        answer = graph.turns[flag.turn_id].text
        question = flag.words.removesuffix(answer).rstrip(" —") if flag.words.endswith(answer) else ""
        if question and not any(question in turn.text for turn in graph.turns.values()):
            trimmed.append(replace(flag, words=answer))
    return trimmed


def _alike(graph: Graph, flag: Flag, turn: Turn) -> bool:
    """The turn's session has a flag of that kind."""
    flagged = (graph.turns.get(other.turn_id) for other in graph.flags.values() if other.kind == flag.kind)
    return any(other and sitting(graph, other) == sitting(graph, turn) for other in flagged)
