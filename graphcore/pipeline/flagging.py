"""Raises and closes flags: one for each disclosure of risk, including those that version 0.2 missed."""

import logging
from datetime import UTC, datetime, timedelta
from itertools import chain, count

from msgspec.structs import replace

from graphcore.errors import ModelError, NotFoundError
from graphcore.extract.lexicon.transcripts import role_named
from graphcore.model.by_turn import ByTurn
from graphcore.model.forgotten import has_old_id
from graphcore.model.graph import Graph
from graphcore.model.sessions import ExchangeOrder, session_of
from graphcore.model.truth import Flag, Turn
from graphcore.model.validation import LONGEST_TEXT, checked_name, shown
from graphcore.pipeline.draft import Draft
from graphcore.safety.screen import ScreenedTurn, screen
from graphcore.settings import Settings

log = logging.getLogger(__name__)


def raise_flags(draft: Draft, turn: Turn, settings: Settings, *, live: bool = False) -> bool:
    """Screen a stored turn, and flag each disclosure that has no flag yet.

    An old turn's flags are marked as past, unless the turn is `live`, whose old date may be a wrong clock's.
    Return False if the risk head failed, so that only the patterns screened the turn.
    """
    if not turn.is_screened:
        return True
    graph = draft.graph
    sessions = graph.index(ExchangeOrder)
    before_id = None if turn.follows_gap else sessions.before(turn)
    before = ScreenedTurn(graph.turns[before_id], draft.parse(before_id)) if before_id else None
    said = ScreenedTurn(turn, draft.parse(turn.id), sessions.is_attended(turn))
    try:
        found, head_ran = screen(said, before, settings.safety, settings.language), True
    except ModelError as error:
        log.error("Turn %r was screened by the patterns alone: %s", turn.id, error)
        found, head_ran = screen(ScreenedTurn(turn), before, settings.safety, settings.language), False
    stored = graph.index(ByTurn).flags(turn.id)
    past = not live and datetime.now(UTC) - turn.said_at > timedelta(days=settings.live_days)
    for flag in found:
        if not _is_flagged(flag, found, stored):
            draft.raised.append(replace(flag, id=_unused_id(graph, turn), past=past))
            draft.put(draft.raised[-1:])
    return head_ran


def _is_flagged(flag: Flag, found: list[Flag], stored: list[Flag]) -> bool:
    """Whether an earlier screening flagged these words already.

    A flag of another kind counts too, unless that kind was found again beside this one, or this is harm done.
    """
    kinds = {old.kind for old in stored if _share_words(old, flag)}
    found_again = {other.kind for other in found if _share_words(other, flag)}
    return flag.kind in kinds or (flag.kind != "harm_done" and not kinds <= found_again)


def _share_words(one: Flag, other: Flag) -> bool:
    if one.start is None or other.start is None:
        return one.words in other.words or other.words in one.words
    return one.start < other.start + len(other.words) and other.start < one.start + len(one.words)


def _unused_id(graph: Graph, turn: Turn) -> str:
    ids = chain([f"flag:{turn.id}"], (f"flag:{turn.id}~{number}" for number in count(2)))
    return next(flag_id for flag_id in ids if flag_id not in graph.flags)


def acknowledge(draft: Draft, flag_id: str, by: str, *, false_alarm: bool) -> Flag:
    """Close a flag. The first acknowledgement stands, unless a later one comes to the other verdict."""
    flag = draft.graph.flags.get(checked_name("A flag's id", flag_id, LONGEST_TEXT))
    if flag is None:
        raise NotFoundError(f"This patient has no flag {shown(flag_id)}.").shown_as("gone")
    if flag.acknowledged_at is None or flag.false_alarm != false_alarm:
        flag = replace(flag, acknowledged_by=by, acknowledged_at=datetime.now(UTC), false_alarm=false_alarm)
        draft.put([flag])
    return flag


def without_forgotten_questions(graph: Graph) -> list[Flag]:
    """The flags that quote a question whose turn is gone, with the question taken out."""
    return [
        replace(flag, question=None, question_id=None)
        for flag in graph.flags.values()
        if flag.question_id and flag.question_id not in graph.turns
    ]


def raise_hidden_flags(draft: Draft, settings: Settings) -> None:
    """Raise the flags that version 0.2 missed. If the head fails, a later write tries once more."""
    _screen_flagged_sessions(draft, settings)
    if not draft.graph.profile.clinicians_screened:
        _screen_assumed_clinicians(draft, settings)


def _screen_assumed_clinicians(draft: Draft, settings: Settings) -> None:
    """Screen the turns that version 0.2 may have wrongly taken for a clinician's.

    It assumed so of every other speaker, and joined lines with unknown labels to the turn above.
    """
    assumed = [
        replace(turn, role_presumed=True)
        for turn in draft.graph.turns.values()
        if turn.role == "clinician" and has_old_id(turn)
        if role_named(turn.speaker or "") != "clinician" or ": " in turn.text
    ]
    heads_ran = [raise_flags(draft, turn, settings) for turn in assumed]
    draft.set_profile(clinicians_screened=all(heads_ran))


def _screen_flagged_sessions(draft: Draft, settings: Settings) -> None:
    """Screen again the sessions that version 0.2 flagged: it raised only one flag a kind in each."""
    graph = draft.graph
    old = [flag for flag in graph.flags.values() if flag.start is None]
    if not old:
        return
    draft.put([_with_offset(graph, flag) for flag in old])
    sessions = {session_of(graph, graph.turns[flag.turn_id]) for flag in old}
    live = {session_of(graph, graph.turns[flag.turn_id]) for flag in old if not flag.past}
    turns = [turn for turn in graph.index(ByTurn).turns if session_of(graph, turn) in sessions]
    heads_ran = [raise_flags(draft, turn, settings, live=session_of(graph, turn) in live) for turn in turns]
    if not all(heads_ran):
        draft.put(old)


def _with_offset(graph: Graph, flag: Flag) -> Flag:
    """Give a flag of version 0.2 its offset, and split words that it wrote as "question — answer"."""
    text = graph.turns[flag.turn_id].text
    if flag.words in text:
        return replace(flag, start=text.index(flag.words))
    question = flag.words.removesuffix(text).rstrip(" —")
    asked_in = graph.index(ExchangeOrder).before(graph.turns[flag.turn_id])
    if not (asked_in and question in graph.turns[asked_in].text):
        return replace(flag, words=text, start=0)
    return replace(flag, words=text, start=0, question=question, question_id=asked_in)
