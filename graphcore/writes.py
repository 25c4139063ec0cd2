"""Every change to a patient, drafted so that it is committed whole or not at all."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import replace

from graphcore.arguments import LONGEST_TEXT, checked_name
from graphcore.derive import RULES, derive_all, derive_turn
from graphcore.errors import InputError, ModelError, NotFoundError
from graphcore.extract import entity_corrections
from graphcore.extract.retargeting import concerns_entities
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.ids import turn_of
from graphcore.model.parse import Parse
from graphcore.model.truth import Correction, Flag, Turn
from graphcore.safety.screen import screen
from graphcore.settings import Settings
from graphcore.story import corrections as story_corrections
from graphcore.views import Added, added
from graphcore.working import Draft

_DATES_DEPEND_ON = ("timezone", "country", "born")


def restate(draft: Draft, stated: Mapping[str, Any]) -> None:
    """Bring the stored profile in line with what the caller said of the patient."""
    old = draft.graph.profile
    new = replace(old, **stated)
    if draft.graph.turns and any(getattr(old, name) != getattr(new, name) for name in _DATES_DEPEND_ON):
        new = replace(new, derived_with="")
    if new != old:
        draft.put([new])


def is_stored(graph: Graph, turn: Turn) -> bool:
    stored = graph.turns.get(turn.id)
    if stored and stored.text != turn.text:
        raise InputError(f"Turn {turn.id!r} is already stored with other text; give this one another id.")
    return stored is not None


def add_turns(
    draft: Draft,
    turns: Sequence[Turn],
    parses: Mapping[str, Parse],
    settings: Settings,
    *,
    consolidate: bool,
    screened: bool = False,
) -> list[Added]:
    """A turn with no parse is stored and screened all the same, and is read once it has one."""
    risks: list[tuple[Flag | None, bool]] = []
    one_by_one = not consolidate and draft.graph.profile.derived_with == RULES
    for turn in turns:
        new = not is_stored(draft.graph, turn)
        if new:
            language = parses[turn.id].language if turn.id in parses else turn.language
            draft.put([replace(turn, arrival=draft.graph.index(ByTurn).next_arrival, language=language)])
        risks.append((_take_in(draft, turn.id, parses.get(turn.id), settings, new=new and not screened), new))
        if new and one_by_one:
            derive_turn(draft.graph, draft.put, draft.graph.turns[turn.id], draft.parse, settings)
    if any(new and turn.id not in parses for turn, (_, new) in zip(turns, risks, strict=True)):
        draft.put([replace(draft.graph.profile, derived_with="")])
    elif not one_by_one:
        derive_again(draft, parses, settings)
    return [
        added(draft.graph, turn.id, risk, new=new) for turn, (risk, new) in zip(turns, risks, strict=True)
    ]


def derive_again(
    draft: Draft, parses: Mapping[str, Parse], settings: Settings, without: Collection[str] = ()
) -> None:
    """`parses` are new ones for stored turns. `without` names the turns and corrections to leave out."""
    for turn_id, parse in parses.items():
        if turn_id in draft.graph.turns and turn_id not in draft.new_parses:
            _take_in(draft, turn_id, parse, settings, new=turn_id not in draft.graph.passages)
    draft.become(derive_all(draft.graph, set(without), draft.all_parses(), settings))


def forget(draft: Draft, turn_ids: Collection[str], settings: Settings) -> None:
    graph = draft.graph
    for turn_id in turn_ids:
        stored_turn(graph, turn_id)
    gone, count = set(turn_ids), 0
    while count < len(gone):
        count = len(gone)
        gone.update(turn.id for turn in graph.turns.values() if not gone.isdisjoint(turn.quotes))
    lost = [flag for flag in graph.flags.values() if flag.turn_id in gone]
    derive_again(draft, {}, settings, gone)
    for flag in lost:
        _pass_on(draft, flag, settings)


def _pass_on(draft: Draft, lost: Flag, settings: Settings) -> None:
    """One flag stood for all the session's disclosures of its kind, and the others were not forgotten."""
    for turn in draft.graph.index(ByTurn).turns:
        if turn.session == lost.session and turn.said_at >= lost.said_at:
            found = risk_of(draft.graph, turn, draft.parse(turn.id), settings)
            if found and found.kind == lost.kind:
                if found.id not in draft.graph.flags:
                    kept = ("past", "acknowledged_by", "acknowledged_at")
                    draft.put([replace(found, **{name: getattr(lost, name) for name in kept})])
                return


def correct(
    draft: Draft, correction: Correction, settings: Settings, asked_in: str | None = None
) -> Correction:
    """`asked_in` is the turn in which the patient asked for it, if they did."""
    graph = draft.graph
    if not correction.targets:
        raise InputError("A correction needs the ids of what it corrects.")
    checks = entity_corrections if concerns_entities(correction) else story_corrections
    checks.check(graph, correction)
    sources = (*map(turn_of, (*correction.targets, correction.name or "")), asked_in)
    quotes = tuple(dict.fromkeys(turn_id for turn_id in sources if turn_id in graph.turns and turn_id))
    stored = replace(
        correction, id=f"correction:{uuid.uuid4().hex}", made_at=datetime.now(UTC), quotes=quotes
    )
    draft.put([stored])
    derive_again(draft, {}, settings)
    return stored


def undo(draft: Draft, correction_id: str, settings: Settings) -> None:
    if correction_id not in draft.graph.corrections:
        raise NotFoundError(f"This patient has no correction {correction_id!r}.")
    derive_again(draft, {}, settings, [correction_id])


def acknowledge(draft: Draft, flag_id: str, by: str) -> Flag:
    flag = draft.graph.flags.get(flag_id)
    if flag is None:
        raise NotFoundError(f"This patient has no flag {flag_id!r}.")
    if flag.acknowledged_at is None:
        flag = replace(flag, acknowledged_by=by, acknowledged_at=datetime.now(UTC))
        draft.put([flag])
    return flag


def stored_turn(graph: Graph, turn_id: str) -> Turn:
    if checked_name("A turn's id", turn_id, LONGEST_TEXT) not in graph.turns:
        raise NotFoundError(f"This patient has no turn {turn_id!r}.")
    return graph.turns[turn_id]


def risk_of(graph: Graph, turn: Turn, parse: Parse | None, settings: Settings) -> Flag | None:
    """By the patterns alone, if the model fails."""
    past = datetime.now(UTC) - turn.said_at > timedelta(days=settings.live_days)
    try:
        return screen(graph, turn, parse, past=past, settings=settings.safety)
    except ModelError:
        return screen(graph, turn, None, past=past, settings=settings.safety)


def _take_in(
    draft: Draft, turn_id: str, parse: Parse | None, settings: Settings, *, new: bool
) -> Flag | None:
    """Keep the parse and screen the turn. One that was screened before raises no further flag."""
    if parse:
        draft.new_parses[turn_id] = parse
    flag = risk_of(draft.graph, draft.graph.turns[turn_id], parse or draft.parse(turn_id), settings)
    if flag and new and flag.id not in draft.graph.flags:
        draft.put([flag])
    return flag if flag and flag.id in draft.graph.flags else None
