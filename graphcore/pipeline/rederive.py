"""Derive a draft's graph again after an edit, first renewing any parses that the edit makes outdated."""

from collections.abc import Container, Mapping, Sequence
from datetime import datetime
from functools import lru_cache

from graphcore.errors import ModelError
from graphcore.extract.entity_corrections import concerns_entities
from graphcore.extract.settings import CONTEXT_TURNS
from graphcore.model.by_turn import in_time
from graphcore.model.ids import turn_of
from graphcore.model.parse import Language, Parse
from graphcore.model.truth import VERDICT_KINDS, Correction, Turn
from graphcore.pipeline.derive import NO_EDIT, THE_START, Edit, derive_all, stale_from, with_languages
from graphcore.pipeline.draft import Draft
from graphcore.pipeline.flagging import raise_flags
from graphcore.pipeline.parsing import LanguageHistory, TurnParser
from graphcore.settings import Settings


def outdate(draft: Draft, since: datetime) -> None:
    """Note that every turn said from that time on must be read again."""
    draft.set_profile(stale_from=min(since, draft.graph.profile.stale_from or since))


def outdate_targets(draft: Draft, correction: Correction) -> None:
    """Have a correction that was put straight into the draft take effect at the next `derive_again`."""
    draft.set_profile(provisional=True)
    if correction.kind in VERDICT_KINDS or (
        concerns_entities(correction) and correction.kind != "do_not_raise"
    ):
        turns = (draft.graph.turns.get(turn_of(target)) for target in correction.targets)
        outdate(draft, min(turn.said_at if turn else THE_START for turn in turns))


def derive_again(draft: Draft, parses: Mapping[str, Parse], settings: Settings, edit: Edit = NO_EDIT) -> None:
    """Replace the draft's graph with a consolidated one. `parses` are new ones for stored turns."""
    graph = draft.graph
    for turn_id, parse in parses.items():
        if turn_id in graph.turns and turn_id not in draft.new_parses:
            _take_parse(draft, graph.turns[turn_id], parse, settings)
    turns = sorted(graph.turns.values(), key=in_time)
    staying = [turn for turn in turns if turn.id not in edit.without]
    failed = False
    if len(staying) < len(turns):
        suspects = _expected_in_another_language(turns, edit.without, graph.profile.language)
        failed = _parse_outdated(draft, staying, suspects, THE_START, settings)
    if since := stale_from(graph):
        failed |= _parse_outdated(draft, [graph.turns[turn.id] for turn in staying], turns, since, settings)
    # Parses are fetched many at a time only if all the turns from some point on are read.
    parse_of = draft.parses(turns).get if since else lru_cache(maxsize=CONTEXT_TURNS + 1)(draft.parse)
    draft.graph = derive_all(graph, edit, parse_of, settings)
    graph.drop_indexes()
    if failed:
        # Some turns may still be in the wrong language, so the next write with a model goes over them again.
        draft.set_profile(derived_with="")


def _expected_in_another_language(
    turns: Sequence[Turn], gone: Container[str], stated: Language | None
) -> list[Turn]:
    """The turns that would have been expected in another language, had those that go never been said."""
    found = []
    with_all = without = LanguageHistory(stated)
    for turn in turns:
        if turn.id not in gone:
            if without != with_all and without.prior(turn) != with_all.prior(turn):
                found.append(turn)
            without = without.after(turn)
        with_all = with_all.after(turn)
    return found


def _parse_outdated(
    draft: Draft, turns: Sequence[Turn], suspects: Sequence[Turn], since: datetime, settings: Settings
) -> bool:
    """Renew the outdated parses of the `suspects` from `since` on. Returns whether a model failed."""
    parser = TurnParser(settings, LanguageHistory(draft.graph.profile.language))
    parser.parse_outdated(turns, draft.parses(suspects), since)
    for turn_id, parse in parser.parses.items():
        _take_parse(draft, draft.graph.turns[turn_id], parse, settings)
    return parser.failure is not None


def _take_parse(draft: Draft, turn: Turn, parse: Parse, settings: Settings) -> None:
    """Give a stored turn a new parse, and screen it if only the patterns have done so."""
    draft.new_parses[turn.id] = parse
    turn = with_languages(turn, parse.language, parse.spans)
    outdate(draft, turn.said_at)
    draft.put([turn])
    passage = draft.graph.passages.get(turn.id)
    # In both cases only the patterns have screened it so far, and it may have been live when it came.
    if passage is None:
        screen_before_reading(draft, turn, settings, live=True)
    elif not passage.terms:
        raise_flags(draft, turn, settings, live=True)


def screen_before_reading(draft: Draft, turn: Turn, settings: Settings, *, live: bool) -> None:
    """Raise an unread turn's flags. If the risk head fails, the turn stays unread, to be screened again."""
    if not raise_flags(draft, turn, settings, live=live):
        draft.new_parses.pop(turn.id, None)
        raise ModelError("The risk classifier failed.")
