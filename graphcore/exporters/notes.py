"""Writes a note with its addenda as plain text, to paste into another record, or as a Word file."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal, NamedTuple

from graphcore.clinic.translations import words
from graphcore.model.entries import Note
from graphcore.model.graph import Graph
from graphcore.model.parse import Language
from graphcore.patient import Patient
from graphcore.pipeline.notebook import addenda, stored_note

WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
BULLET = "- "


class _Block(NamedTuple):
    kind: Literal["title", "detail", "heading", "text", "signature"]
    text: str


def note_as_text(patient: Patient, note_id: str, language: Language = "en") -> str:
    """The note as it was written. `language` is that of the headings and the signature."""
    return patient.view(lambda graph: text_of(graph, stored_note(graph, note_id), language), [Note])


def text_of(graph: Graph, note: Note, language: Language) -> str:
    spaced = {"heading": lambda text: f"\n{text.upper()}", "signature": lambda text: f"\n{text}"}
    blocks = _blocks(graph, note, language)
    return "".join(f"{spaced.get(kind, str)(text)}\n" for kind, text in blocks)


def note_as_word(patient: Patient, note_id: str, language: Language = "en") -> bytes:
    """The same as a Word file, with the patient and the day at the top of every page."""
    # python-docx is slow to load, and every command imports this module.
    from graphcore.exporters.paper import paper_of
    from graphcore.exporters.word import as_bytes, new_document, number_pages, printable

    def read(graph: Graph) -> tuple[list[_Block], str | None]:
        return list(_blocks(graph, stored_note(graph, note_id), language)), graph.profile.country

    blocks, country = patient.view(read, [Note])
    document = new_document(blocks[0].text, language, paper_of(country))
    details = " · ".join(text for kind, text in blocks if kind == "detail")
    document.sections[0].header.paragraphs[0].text = printable(details)
    document.sections[0].different_first_page_header_footer = True
    number_pages(document)
    for kind, text in blocks:
        if kind in ("title", "heading"):
            document.add_heading(printable(text), 1 if kind == "title" else 2)
        elif kind == "signature":
            document.add_paragraph().add_run(printable(text)).italic = True
        else:
            lines = [line for line in printable(text).splitlines() if line.strip()]
            for line in lines:
                is_item = kind == "text" and line.startswith(BULLET)
                paragraph = document.add_paragraph(style="List Bullet" if is_item else None)
                run = paragraph.add_run(line.removeprefix(BULLET) if is_item else line)
                if kind == "detail" or (not is_item and line.endswith(":")):
                    paragraph.paragraph_format.space_after = 0
                    paragraph.paragraph_format.keep_with_next = True
                    run.bold = kind == "text"
    return as_bytes(document)


def _blocks(graph: Graph, note: Note, language: Language) -> Iterator[_Block]:
    texts = words(language)
    said = texts["note"]

    def signature(one: Note) -> _Block:
        if not one.signed_at:
            return _Block("signature", said["unsigned_by"].format(name=one.edited_by, time=at(one.edited_at)))
        return _Block("signature", said["signed_by"].format(name=one.signed_by, time=at(one.signed_at)))

    def at(moment: datetime) -> str:
        return f"{graph.local_time(moment):%Y-%m-%d %H:%M %Z}"

    note = graph.notes[note.addendum_to or note.id]
    yield _Block("title", texts["note_forms"][note.form])
    details = {
        texts["roles"]["patient"]: graph.patient_id,
        texts["fields"]["born"]: graph.profile.born,
        said["session"]: note.day,
        said["about"]: note.person_name,
    }
    yield from (_Block("detail", f"{name}: {value}") for name, value in details.items() if value)
    for name, text in note.sections.items():
        if text.strip():
            yield _Block("heading", texts["note_sections"][name])
            yield _Block("text", text.strip("\n"))
    yield signature(note)
    for addendum in addenda(graph, note):
        yield _Block("heading", texts["note_forms"]["addendum"])
        yield _Block("text", addendum.text.strip("\n"))
        yield signature(addendum)
