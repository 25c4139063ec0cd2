"""Carries out an import's plan on a draft, so that it is stored whole or not at all."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from graphcore.clinical.note_quotes import quoted_words
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.clinic import digest_of
from graphcore.model.forgotten import Slot
from graphcore.model.graph import Graph
from graphcore.model.truth import Turn
from graphcore.pipeline import forgetting
from graphcore.pipeline.derive import with_languages
from graphcore.pipeline.draft import Draft
from graphcore.pipeline.export import Restorable
from graphcore.pipeline.flagging import raise_flags, raise_hidden_flags, without_forgotten_questions
from graphcore.pipeline.importing.entries import restored_entries
from graphcore.pipeline.importing.plan import Imported, Plan
from graphcore.pipeline.ingest import Batch
from graphcore.pipeline.new_versions import flag_on, moved_correction
from graphcore.pipeline.notebook import alert_if_replaced, raise_alerts
from graphcore.pipeline.parsing import ParsedTurns, TurnParser
from graphcore.pipeline.rederive import outdate, outdate_targets
from graphcore.search.views import Added, added
from graphcore.settings import Settings


def carry_out(
    draft: Draft, plan: Plan, parsed: ParsedTurns, parser: TurnParser, settings: Settings
) -> Imported:
    """Make the plan's changes in the draft. `parsed` yields the plan's appended turns."""
    before = draft.graph.copy()
    slots = [*plan.appended, *(slot for session in plan.revised for slot in session)]
    draft.imported_sessions |= {slot.session for slot in slots if slot.session}
    turns = {slot.id: slot for slot in slots if isinstance(slot, Turn)}

    if plan.removed:
        forgetting.forget(draft, plan.removed.keys(), settings, leaves_marks=False)
    draft.remove([mark for mark in draft.graph.marks.values() if mark.id in plan.lifted])
    _put_revised(draft, plan, parser)
    versions = {old: turns[new] for old, new in plan.removed.items() if new in turns and old in before.turns}
    draft.new_versions = {old: turn.id for old, turn in versions.items()}
    _pass_to_new_versions(draft, before, versions)
    if plan.export:
        _put_exported(draft, plan.export, plan, before.turns | turns)
    for turn in _to_screen(draft.graph, plan, before):
        raise_flags(draft, turn, settings)

    batch = Batch(draft, parser.parses, settings, consolidate=True)
    batch.add(_with_marks_put(draft, plan.appended, iter(parsed)))
    batch.finish()
    if plan.export:
        draft.set_profile(clinicians_screened=False)
        raise_hidden_flags(draft, settings)
        draft.put(without_forgotten_questions(draft.graph))
    _alert_notes(draft, plan, before)
    return _result(draft.graph, plan, before)


def _alert_notes(draft: Draft, plan: Plan, before: Graph) -> None:
    """Alert the notes that quote replaced words, and the restored ones that quote forgotten turns."""
    graph = draft.graph
    quoted = quoted_words(before, plan.removed.keys() & before.turns.keys())
    alert_if_replaced(draft, quoted, graph.turns.keys() - before.turns.keys())
    if plan.export and (left_out := {turn.id for turn in plan.export.turns} - plan.stored_as.keys()):
        restored = [note for note in plan.export.notes if note.id in graph.notes.keys() - before.notes.keys()]
        exported = Graph(graph.profile, [*plan.export.turns, *restored])
        raise_alerts(draft, quoted_words(exported, left_out), "forgotten")


def _put_revised(draft: Draft, plan: Plan, parser: TurnParser) -> None:
    """Put the stored sessions that the import changes.

    Turns of the same time are ordered by `arrival`, so all of such a session's turns get new arrivals.
    """
    graph = draft.graph
    revised = [slot for session in plan.revised for slot in session]
    if not revised:
        return
    parser.parse_all(slot for slot in revised if isinstance(slot, Turn) and slot.id not in graph.turns)
    stored: dict[str, Slot] = {**graph.turns, **graph.marks}
    outdate(draft, min(one.said_at for slot in revised for one in (slot, stored.get(slot.id, slot))))

    # Other sessions of the same time get new arrivals too, so that the sessions keep their order.
    times, ids = {slot.said_at for slot in revised}, {slot.id for slot in revised}
    others = [
        one for one in stored.values() if one.said_at in times and one.id not in ids and one.arrival >= 0
    ]
    arrival = graph.index(ByTurn).next_arrival
    groups = [[one] for one in sorted(others, key=in_time)] + plan.revised
    groups.sort(
        key=lambda group: min((stored[one.id].arrival for one in group if one.id in stored), default=arrival)
    )
    graph.drop_indexes()
    for place, slot in enumerate(slot for group in groups for slot in group):
        if slot.id in draft.forgotten:
            continue
        if isinstance(slot, Turn) and slot.id not in stored:
            if parse := parser.parses.get(slot.id):
                draft.new_parses[slot.id], slot = parse, with_languages(slot, parse.language, parse.spans)
            else:
                draft.set_profile(derived_with="")
        draft.put([replace(slot, arrival=arrival + place)])
    flagged = [(flag, graph.turns[flag.turn_id]) for flag in graph.flags.values() if flag.turn_id in ids]
    draft.put([replace(flag, said_at=turn.said_at, session=turn.session) for flag, turn in flagged])


def _to_screen(graph: Graph, plan: Plan, before: Graph) -> Iterator[Turn]:
    """The revised sessions' turns that are new or have another role, and the turns that follow those."""
    for session in plan.revised:
        follows_change = False
        for slot in session:
            turn, old = graph.turns.get(slot.id), before.turns.get(slot.id)
            is_changed = turn is not None and (old is None or old.role != turn.role)
            if turn and (is_changed or follows_change or plan.removed):
                yield turn
            follows_change = is_changed


def _pass_to_new_versions(draft: Draft, before: Graph, versions: Mapping[str, Turn]) -> None:
    """Move a replaced turn's flags and corrections to its new version, if that still has their words."""
    graph = draft.graph
    for flag in before.flags.values():
        if (turn := versions.get(flag.turn_id)) and flag.words in turn.text:
            draft.put([flag_on(flag, turn)])
    draft.put(without_forgotten_questions(graph))
    moves = {old: (before.turns[old].text, turn) for old, turn in versions.items()}
    # The old values may repeat the replaced words.
    for correction in (replace(one, before=()) if versions else one for one in before.corrections.values()):
        moved = (
            None
            if graph.corrections.get(correction.id) == correction
            else moved_correction(correction, moves)
        )
        if moved and graph.turns.keys() >= set(moved.quotes):
            draft.put([moved])
            outdate_targets(draft, moved)


def _put_exported(draft: Draft, export: Restorable, plan: Plan, turns: Mapping[str, Turn]) -> None:
    """Put the export's entries, and its flags and corrections except those of forgotten turns."""
    graph = draft.graph
    moves = {
        one.id: (one.text, turns[plan.stored_as[one.id]]) for one in export.turns if one.id in plan.stored_as
    }
    draft.put(list(restored_entries(graph, export, {old: turn for old, (_, turn) in moves.items()})))
    for flag in export.flags:
        if flag.turn_id in moves and flag.id not in graph.flags:
            turn = moves[flag.turn_id][1]
            if turn.id == flag.turn_id:
                draft.put([replace(flag, session=turn.session, said_at=turn.said_at)])
            elif all(
                (one.kind, one.words) != (flag.kind, flag.words) for one in graph.index(ByTurn).flags(turn.id)
            ):
                draft.put([flag_on(flag, turn)])
    left_out = {turn.id for turn in export.turns} - moves.keys()
    went_with_a_turn = {mark.id_digest for mark in graph.marks.values()}
    for correction in export.corrections:
        if correction.id in graph.corrections or not left_out.isdisjoint(correction.quotes):
            continue
        is_forgotten = bool(left_out) and digest_of(correction.id) in went_with_a_turn
        if not is_forgotten and (moved := moved_correction(correction, moves)):
            is_whole = not left_out and all(text == turn.text for text, turn in moves.values())
            draft.put([moved if is_whole else replace(moved, before=())])
            outdate_targets(draft, moved)


def _with_marks_put(draft: Draft, slots: list[Slot], turns: Iterator[Turn]) -> Iterator[Turn]:
    """Yield the turns, and put the marks between them in the draft, so that all arrive in order."""
    for slot in slots:
        if isinstance(slot, Turn):
            yield next(turns)
        else:
            arrival = draft.graph.index(ByTurn).next_arrival if slot.session else -1
            draft.put([replace(slot, arrival=arrival)])
    yield from turns


def _result(graph: Graph, plan: Plan, before: Graph) -> Imported:
    turns: list[Added] = []
    seen = set(before.turns)
    for turn_id in filter(graph.turns.__contains__, plan.results):
        turns.append(added(graph, turn_id, new=turn_id not in seen))
        seen.add(turn_id)
    return Imported(
        turns,
        counts=plan.counts,
        lost_flags=[flag for flag in before.flags.values() if flag.id not in graph.flags],
        lost_corrections=len(before.corrections.keys() - graph.corrections.keys()),
    )
