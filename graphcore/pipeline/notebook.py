"""`Notebook`: the calls on one patient's notes. A note changes only through them, and never once signed."""

import re
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, Protocol, TypeVar

from msgspec.structs import replace

from graphcore.clinic.translations import Problem
from graphcore.clinical.note_quotes import notes_quoting, quoted_words
from graphcore.clinical.sessions import turns_of
from graphcore.errors import InputError, NotFoundError
from graphcore.extract.entity_corrections import EntityCorrections
from graphcore.model.entries import SECTIONS, AlertCause, Note, NoteAlert, NoteForm
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity, is_person_or_pet
from graphcore.model.truth import Correction, Turn
from graphcore.model.validation import checked_name, checked_text, shaped, shown
from graphcore.pipeline.draft import Draft

LONGEST_NOTE = 50_000
"""In characters, for all its sections together."""
NOTE_ID = re.compile(r"note:[0-9a-f]{32}")

Result = TypeVar("Result")
Sections = Mapping[str, str]


class View(Protocol):
    def __call__(self, read: Callable[[Graph], Result], kinds: Collection[type[Record]]) -> Result: ...


class Notebook:
    """One patient's notes, as `Patient.notes`. They are for clinicians: no other read draws on them."""

    def __init__(self, view: View, enter: Callable[[Callable[[Draft], Any]], Any]) -> None:
        self._view = view
        self._enter = enter

    def all(self, *, session: str | None = None, person: str | None = None) -> list[Note]:
        """The notes, or those on a session or a person: the latest first, each followed by its addenda."""

        def read(graph: Graph) -> list[Note]:
            return [
                one
                for note in listed_notes(graph, session=session, person=person)
                for one in (note, *addenda(graph, note))
            ]

        return self._view(read, [Note, Entity, Correction] if person else [Note])

    def get(self, note_id: str) -> Note:
        return self._view(lambda graph: stored_note(graph, note_id), [Note])

    def write(
        self,
        text: str | Sections,
        *,
        by: str,
        form: NoteForm | None = None,
        session: str | None = None,
        person: str | None = None,
        note_id: str | None = None,
    ) -> Note:
        """Store a new note, unsigned: a free text, or the sections of a SOAP or DAP note by their names.

        It is about a `session`, a `person` (by id) or else the patient. The sections' names give the `form`.
        With a `note_id` from `new_note_id`, sending the same note again stores nothing more.
        """
        sections = _given_sections(text)
        chosen: NoteForm = shaped("The note's form", form, NoteForm) if form else _form_of(sections)
        if chosen == "addendum" or (session is not None and person is not None):
            raise InputError("A note is on a session or on a person, not both, and is no addendum.").shown_as(
                "bad_request"
            )
        blank = _blank_note(chosen, by, note_id)

        def change(draft: Draft) -> Note:
            note = replace(blank, **_about(draft.graph, session, person))
            return _add(draft, _with_sections(note, sections))

        return self._commit(change)

    def edit(self, note_id: str, text: str | Sections, *, by: str, revision: int) -> Note:
        """Replace an unsigned note's text, or the given sections. `revision` is that of the note as read.

        If someone has saved or signed it since, nothing is overwritten: the call raises `InputError`.
        """
        sections, by = _given_sections(text), _checked_author(by)

        def change(draft: Draft) -> Note:
            note = stored_note(draft.graph, note_id)
            edited = _with_sections(note, sections)
            if edited == note:
                return note
            _check_open(note, revision)
            edited = replace(edited, revision=note.revision + 1, edited_at=datetime.now(UTC), edited_by=by)
            draft.put([edited])
            return edited

        return self._commit(change)

    def sign(self, note_id: str, *, by: str, revision: int) -> Note:
        """Sign the `revision` that was read. From then on the note cannot be edited or deleted."""
        by = _checked_author(by)

        def change(draft: Draft) -> Note:
            note = stored_note(draft.graph, note_id)
            if (note.signed_by, note.revision) != (by, revision):
                _check_open(note, revision)
                note = replace(note, signed_by=by, signed_at=datetime.now(UTC))
                draft.put([note])
            return note

        return self._commit(change)

    def add_addendum(self, note_id: str, text: str, *, by: str, addendum_id: str | None = None) -> Note:
        """Add later words to a signed note. The addendum is signed at once."""
        blank = _with_sections(_blank_note("addendum", by, addendum_id), {"text": text})

        def change(draft: Draft) -> Note:
            note = stored_note(draft.graph, note_id)
            if not note.signed_at:
                raise Problem("note_not_signed")
            about = {name: getattr(note, name) for name in ("session", "day")}
            signed = {"signed_by": blank.by, "signed_at": blank.made_at}
            return _add(draft, replace(blank, addendum_to=note.addendum_to or note.id, **about, **signed))

        return self._commit(change)

    def delete(self, note_id: str, *, revision: int) -> None:
        """Remove an unsigned note for good, unless someone has saved it since that `revision`."""

        def change(draft: Draft) -> None:
            note = stored_note(draft.graph, note_id)
            _check_open(note, revision)
            draft.remove([note, *(one for one in draft.graph.note_alerts.values() if one.note_id == note.id)])

        self._commit(change)

    def quoting(self, *turn_ids: str) -> list[Note]:
        """The notes that quote any of those turns, and would keep their words if they were forgotten."""
        return self._view(lambda graph: notes_quoting(graph, graph.turns.keys() & turn_ids), [Note, Turn])

    def alerts(self) -> list[NoteAlert]:
        """Which notes quote words that have been forgotten since, until a clinician acknowledges each."""
        return self._view(open_alerts, [NoteAlert])

    def acknowledge(self, alert_id: str, *, by: str) -> NoteAlert:
        by = _checked_author(by)

        def change(draft: Draft) -> NoteAlert:
            alert = draft.graph.note_alerts.get(checked_name("An alert's id", alert_id))
            if alert is None:
                raise NotFoundError(f"This patient has no alert {shown(alert_id)} about a note.").shown_as(
                    "gone"
                )
            if not alert.seen_at:
                alert = replace(alert, seen_by=by, seen_at=datetime.now(UTC))
                draft.put([alert])
            return alert

        return self._commit(change)

    def _commit(self, change: Callable[[Draft], Result]) -> Result:
        result: Result = self._enter(change)
        return result


def new_note_id() -> str:
    return f"note:{uuid.uuid4().hex}"


def stored_note(graph: Graph, note_id: str) -> Note:
    if note := graph.notes.get(checked_name("A note's id", note_id)):
        return note
    raise NotFoundError(f"This patient has no note {shown(note_id)}: it may have been deleted.").shown_as(
        "gone"
    )


def listed_notes(graph: Graph, *, session: str | None = None, person: str | None = None) -> list[Note]:
    """The notes without their addenda, the latest first."""
    chosen = (
        note
        for note in graph.notes.values()
        if not note.addendum_to
        and session in (None, note.session)
        and (person is None or person == (person_of(graph, note) or (not note.session and SELF)))
    )
    return sorted(chosen, key=attrgetter("made_at", "id"), reverse=True)


def addenda(graph: Graph, note: Note) -> list[Note]:
    return sorted(
        (one for one in graph.notes.values() if one.addendum_to == note.id), key=attrgetter("made_at")
    )


def person_of(graph: Graph, note: Note) -> str | None:
    """The present id of the person whom the note is about. None if they can no longer be told for sure.

    An id changes with a merge, and when the first mention is forgotten or an earlier one is imported.
    """
    if note.person_id is None:
        return None
    if (kept := EntityCorrections.of(graph).kept(note.person_id)) in graph.entities:
        return kept
    alike = [
        one.id
        for one in graph.entities.values()
        if is_person_or_pet(one)
        and note.person_name in (one.name, *one.aliases)
        and (one.concept == note.person_role or (one.proper_name and None in (one.concept, note.person_role)))
    ]
    return alike[0] if len(alike) == 1 else None


def open_alerts(graph: Graph) -> list[NoteAlert]:
    waiting = (alert for alert in graph.note_alerts.values() if not alert.seen_at)
    return sorted(waiting, key=attrgetter("forgotten_at", "id"))


def raise_alerts(draft: Draft, note_ids: Iterable[str], cause: AlertCause) -> None:
    """Record that those notes quote words which are gone. The notes stay as they are."""
    now, waiting = datetime.now(UTC), {(one.note_id, one.cause) for one in open_alerts(draft.graph)}
    new = (note_id for note_id in note_ids if (note_id, cause) not in waiting)
    draft.put([NoteAlert(f"alert:{uuid.uuid4().hex}", note_id, now, cause) for note_id in new])


def alert_if_replaced(draft: Draft, quoted: Mapping[str, set[str]], new_turn_ids: Collection[str]) -> None:
    """`quoted` is the `quoted_words` of replaced turns. Alert the notes whose words the new turns lack."""
    still = quoted_words(draft.graph, new_turn_ids) if quoted else {}
    raise_alerts(draft, (one for one in quoted if quoted[one] - still.get(one, set())), "replaced")


def _checked_author(by: str) -> str:
    return checked_name("The name of who writes the note", by)


def _blank_note(form: NoteForm, by: str, note_id: str | None) -> Note:
    if note_id is not None and not NOTE_ID.fullmatch(checked_name("A note's id", note_id)):
        raise InputError("A note's id is 'note:' and 32 random hexadecimal digits.").shown_as("bad_request")
    now = datetime.now(UTC)
    return Note(note_id or new_note_id(), form, _checked_author(by), now, now, by)


def _given_sections(text: str | Sections) -> Sections:
    return {"text": text} if isinstance(text, str) else shaped("The note", text, dict[str, str])


def _form_of(sections: Sections) -> NoteForm:
    return "free" if "text" in sections else "dap" if "data" in sections else "soap"


def _with_sections(note: Note, sections: Sections) -> Note:
    if not sections.keys() <= note.sections.keys():
        raise InputError(
            f"The sections of a {note.form} note are: {', '.join(SECTIONS[note.form])}."
        ).shown_as("bad_request")
    for text in sections.values():
        checked_text("The note", text, 10 * LONGEST_NOTE)
    note = replace(note, **sections)
    whole = "".join(note.sections.values())
    if len(whole) > LONGEST_NOTE:
        raise Problem("note_too_long", 413, length=len(whole), longest=LONGEST_NOTE)
    if not whole.strip():
        raise Problem("note_empty")
    return note


def _about(graph: Graph, session: str | None, person: str | None) -> dict[str, Any]:
    """The fields of a new note that say what it is about."""
    if session is not None:
        return {"session": session, "day": graph.local_day(turns_of(graph, session)[0].said_at)}
    if person in (None, SELF):
        return {}
    entity = graph.entities.get(checked_name("The person's id", person))
    if entity is None:
        raise NotFoundError(
            f"This patient has no person {shown(person)}. Take the id from the who's-who."
        ).shown_as("gone")
    return {"person_id": entity.id, "person_name": entity.name, "person_role": entity.concept}


def _add(draft: Draft, note: Note) -> Note:
    if stored := draft.graph.notes.get(note.id):
        if stored.sections != note.sections:
            raise Problem("note_changed", 409, name=stored.edited_by)
        return stored
    draft.put([note])
    return note


def _check_open(note: Note, revision: int) -> None:
    if note.signed_at:
        raise Problem("note_signed", 409, name=note.signed_by)
    if note.revision != revision:
        raise Problem("note_changed", 409, name=note.edited_by)
