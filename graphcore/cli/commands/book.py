"""The commands `book`, `about-me` and `ask-next`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Group, RenderableType

from graphcore.book.about_me import AboutMe
from graphcore.book.next_questions import NextQuestion
from graphcore.book.records import Arrangement, Book, HeldBack
from graphcore.cli.options import DEFAULT_STORE, AsJson, Now, PatientId, Store, WithIds, stored_patient
from graphcore.cli.terminal import counted, entry, joined, listing, note, plain, show_result
from graphcore.clinic.translations import words
from graphcore.errors import InputError
from graphcore.exporters.documents import CONTENT_TYPES, Document, DocumentFormat, about_me_file, book_file
from graphcore.store.private_files import write_private

OPENING_CHARACTERS = 70

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="A new .pdf, .docx or .html file, or the folder to save it in."),
]
Format = Annotated[
    DocumentFormat | None, typer.Option("--format", help="Save it, in a file named after the person.")
]


def book(
    patient_id: PatientId,
    output: Output = None,
    chosen: Format = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Keep the fillers and false starts of speech.")
    ] = False,
    chapters: Annotated[
        Arrangement | None,
        typer.Option(help="By stage of life, by theme, both mixed, or as told. It is kept."),
    ] = None,
    order: Annotated[
        str | None, typer.Option(metavar="NUMBERS", help="Put these chapters first, in this order: 3,1,2.")
    ] = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Put in a passage that is held back.")
    ] = None,
    ids: WithIds = False,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """The life-story book: list its chapters and what is held back, or save it."""
    with stored_patient(store, patient_id) as patient:
        if include:
            patient.correct({"kind": "include", "targets": include})
        if chapters:
            patient.arrange_book(chapters)
        if order is not None:
            arranged = patient.book(exact=True)
            patient.arrange_book(arranged.arrangement, _chapter_ids(arranged, order))
        if output or chosen:
            _save(lambda ending: book_file(patient, ending, exact=exact), output, chosen)
            show_result(patient.held_back(), json, _held_back)
        else:
            # The list shows only openings, so it need not wait for all the speech to be tidied.
            show_result(patient.book(exact=exact or not json), json, lambda found: _book(found, ids=ids))


def about_me(
    patient_id: PatientId,
    output: Output = None,
    chosen: Format = None,
    now: Now = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """One page for care staff: people, work, places, likes and subjects to avoid."""
    with stored_patient(store, patient_id) as patient:
        if output or chosen:
            _save(lambda ending: about_me_file(patient, ending, now=now), output, chosen)
        else:
            show_result(patient.about_me(now=now), json, _about_me)


def ask_next(
    patient_id: PatientId, now: Now = None, store: Store = DEFAULT_STORE, json: AsJson = False
) -> None:
    """What to ask next, from the gaps in the life."""
    with stored_patient(store, patient_id) as patient:
        show_result(patient.ask_next(language="en", now=now), json, _questions)


def _save(
    make: Callable[[DocumentFormat], Document], output: Path | None, chosen: DocumentFormat | None
) -> None:
    output = output or Path()
    ending = "pdf" if output.is_dir() else output.suffix[1:].lower()
    wanted = chosen or next((known for known in CONTENT_TYPES if known == ending), None)
    if wanted is None:
        raise InputError("End the file's name in .pdf, .docx or .html, or give --format.")
    document = make(wanted)
    path = output / document.name if output.is_dir() else output
    write_private(path, document.content)
    note(f"Wrote {path}.")


def _chapter_ids(book: Book, order: str) -> list[str]:
    """All the chapters, those with these numbers first."""
    numbered = {str(number): chapter.id for number, chapter in enumerate(book.chapters, 1)}
    first = order.replace(",", " ").split()
    if not first or len(set(first)) < len(first) or not numbered.keys() >= set(first):
        raise InputError(
            f"--order takes chapters' numbers from 1 to {len(numbered)}, each once, such as 2,1."
        )
    return [numbered.pop(number) for number in first] + list(numbered.values())


def _book(book: Book, *, ids: bool) -> RenderableType:
    chapters = [
        entry(
            joined(
                plain(f"{number}. {chapter.title}", "bold"), chapter.years, f"stories: {chapter.story_count}"
            ),
            *(
                joined(story.time, said.text[:OPENING_CHARACTERS], plain(" ".join(story.ids), "dim"))
                for story in (chapter.stories if ids else ())
                for said in story.paragraphs[:1]
            ),
        )
        for number, chapter in enumerate(book.chapters, 1)
    ]
    return Group(listing(chapters, empty="No stories yet."), plain(""), _held_back(book.held_back))


def _held_back(passages: Sequence[HeldBack]) -> RenderableType:
    if not passages:
        return plain("Nothing is held back.", "dim")
    reasons = words("en")["held_reasons"]
    return Group(
        plain(
            f"Held back: {counted(len(passages), 'passage')}. To put one in, add --include and its id.",
            "bold",
        ),
        *(
            entry(
                plain(f"“{one.words}”"),
                joined(
                    reasons[one.reason],
                    f"With {counted(one.pictures, 'photo')}." if one.pictures else None,
                    by=" ",
                ),
                plain(one.id, "dim"),
            )
            for one in passages
        ),
    )


def _about_me(page: AboutMe) -> RenderableType:
    sections = (
        entry(
            plain(section.title, "bold"),
            *([plain(line.text) for line in section.lines] or [plain("—", "dim")]),
        )
        for section in page.sections
    )
    questions = (
        plain(
            f"If {' and '.join(one.labels)} are one person: correct PATIENT merge {' '.join(one.ids)}", "dim"
        )
        for one in page.maybe_same
    )
    return Group(joined(plain(page.name, "bold"), page.born), *sections, *questions)


def _questions(questions: Sequence[NextQuestion]) -> RenderableType:
    entries = [entry(plain(one.question), plain(one.why, "dim")) for one in questions]
    return listing(entries, empty="No gaps were found.")
