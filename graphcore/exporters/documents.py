"""The book and "About me" as files to keep or print: HTML, PDF or Word, named after the person."""

import re
from datetime import datetime
from typing import Literal, NamedTuple

from graphcore.clinic.translations import words
from graphcore.errors import InputError
from graphcore.patient import Patient

DocumentFormat = Literal["html", "pdf", "docx"]
"""Also the ending of the file's name."""

CONTENT_TYPES: dict[DocumentFormat, str] = {
    "html": "text/html",
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}
LONGEST_NAME_BYTES = 150

_NOT_IN_A_FILE_NAME = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\u202a-\u202e\u2066-\u2069]')


class Document(NamedTuple):
    name: str
    """A name for the file that every system allows: "Carmen Ortega - La historia de mi vida.pdf"."""
    content_type: str
    content: bytes


def book_file(patient: Patient, ending: DocumentFormat = "pdf", *, exact: bool = False) -> Document:
    """The book, without the list of what was held back. With `exact`, speech is printed as it was said."""
    # Jinja, Babel and Pillow are slow to load, and every command imports this module.
    from graphcore.exporters.book import write_book

    ending, book = _checked(ending), patient.book(exact=exact)
    name = _file_name(book.name, words(book.language)["book"]["cover"], ending)
    return Document(name, CONTENT_TYPES[ending], write_book(patient, book, ending))


def about_me_file(
    patient: Patient, ending: DocumentFormat = "pdf", *, now: datetime | None = None
) -> Document:
    from graphcore.exporters.book import write_about_me

    ending, page = _checked(ending), patient.about_me(now=now)
    name = _file_name(page.name, words(page.language)["about_me"]["title"], ending)
    return Document(name, CONTENT_TYPES[ending], write_about_me(patient, page, ending))


def _checked(ending: DocumentFormat) -> DocumentFormat:
    if ending not in CONTENT_TYPES:
        raise InputError(f"The format must be one of: {', '.join(CONTENT_TYPES)}.").shown_as("bad_request")
    return ending


def _file_name(person: str, title: str, ending: str) -> str:
    name = " ".join(_NOT_IN_A_FILE_NAME.sub(" ", person).split()).lstrip(".- ")
    name = name.encode()[:LONGEST_NAME_BYTES].decode(errors="ignore")
    return f"{name} - {title}.{ending}" if name else f"{title}.{ending}"
