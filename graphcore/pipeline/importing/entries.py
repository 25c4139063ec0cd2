"""Restores an export's notes and scores. It overwrites no stored text, and never alters a signed note."""

from collections.abc import Iterator, Mapping
from operator import attrgetter

from msgspec.structs import replace

from graphcore.model.clinic import digest_of
from graphcore.model.entries import Entry, Note
from graphcore.model.graph import Graph
from graphcore.model.truth import Turn
from graphcore.pipeline.export import Restorable


def restored_entries(graph: Graph, export: Restorable, stored_as: Mapping[str, Turn]) -> Iterator[Entry]:
    """The export's entries that the graph lacks. `stored_as` has the stored turns by their exported ids."""
    sessions = {one.session: stored_as[one.id].session for one in export.turns if one.id in stored_as}
    note_ids: dict[str | None, str] = {}
    for note in sorted(export.notes, key=lambda note: (note.addendum_to is not None, note.made_at)):
        moved = replace(
            note,
            session=note.session and (sessions.get(note.session) or note.session),
            addendum_to=note_ids.get(note.addendum_to, note.addendum_to),
        )
        kept = _beside_stored(graph, moved)
        note_ids[note.id] = kept.id if kept else note.id
        if kept:
            yield kept
    for alert in export.note_alerts:
        if alert.id not in graph.note_alerts:
            yield replace(alert, note_id=note_ids[alert.note_id])
    yield from (score for score in export.scores if score.id not in graph.scores)


def _beside_stored(graph: Graph, note: Note) -> Note | None:
    """The record to keep for an exported note, or None if the stored one is the same or a later version."""
    stored = graph.notes.get(note.id)
    if stored is None:
        return note
    signature = attrgetter("signed_by", "signed_at")
    if stored.sections == note.sections:
        if signature(stored) == signature(note) or not note.signed_at:
            return None
        if not stored.signed_at:
            return replace(note, revision=max(note.revision, stored.revision + 1))
    elif not note.signed_at and note.revision < stored.revision and note.edited_at < stored.edited_at:
        return None
    # The two were written apart, so both are kept. The id is the same at every import of this version.
    other_id = f"note:{digest_of(f'{note.id} {note.edited_at} {note.signed_at}')[:32]}"
    return graph.notes.get(other_id, replace(note, id=other_id))
