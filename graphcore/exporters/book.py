"""Lays out the book and "About me". HTML is made here, PDF in pdf.py, and Word in book_word.py."""

import os
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from markupsafe import Markup
from msgspec import to_builtins
from msgspec.structs import replace

from graphcore.book.about_me import AboutMe
from graphcore.book.records import Book, Picture
from graphcore.clinic.media import content_type
from graphcore.clinic.photos import redrawn
from graphcore.clinic.translations import words
from graphcore.exporters.documents import DocumentFormat
from graphcore.exporters.paper import Paper, paper_of
from graphcore.exporters.templating import template_environment, time_in_words
from graphcore.model.parse import Language
from graphcore.model.truth import Profile
from graphcore.patient import Patient

STATIC = Path(__file__).parent / "static"
PHOTO_PIXELS = 1600


def book(patient: Patient) -> str:
    """The book as one self-contained HTML file."""
    return write_book(patient, patient.book(), "html").decode()


def write_book(patient: Patient, book: Book, ending: DocumentFormat) -> bytes:
    book, paper = with_times_in_words(book), _paper(patient)
    files = picture_files(patient, book)
    patient.album.check({picture.turn_id for picture in files})
    still = [picture for picture, file in files.items() if content_type(file).startswith("image")]
    # Redrawing shrinks a photo, and drops where and when it was taken.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        drawn = pool.map(lambda picture: redrawn(files[picture].read_bytes(), PHOTO_PIXELS), still)
        photos = dict(zip(still, drawn, strict=True))
    if ending == "pdf":
        from graphcore.exporters.pdf import photo_as_svg, typeset

        images = {f"{picture.turn_id}/{picture.name}": photo_as_svg(data) for picture, data in photos.items()}
        return typeset("book", _for_typst(replace(book, held_back=[]), "book", paper), images)
    if ending == "docx":
        from graphcore.exporters.book_word import book_in_word

        return book_in_word(book, photos, paper)

    def source(picture: Picture) -> str:
        kind = "image/jpeg" if picture in photos else content_type(files[picture])
        data = photos[picture] if picture in photos else files[picture].read_bytes()
        return f"data:{kind};base64,{b64encode(data).decode()}"

    return _html("book", book.language, book=book, files=files, source=source)


def write_about_me(patient: Patient, page: AboutMe, ending: DocumentFormat) -> bytes:
    page = with_birth_in_words(page)
    if ending == "pdf":
        from graphcore.exporters.pdf import typeset

        return typeset("about_me", _for_typst(page, "about_me", _paper(patient)), {})
    if ending == "docx":
        from graphcore.exporters.book_word import about_me_in_word

        return about_me_in_word(page, _paper(patient))
    return _html("about_me", page.language, about=page)


def picture_files(patient: Patient, book: Book) -> dict[Picture, Path]:
    """The file of each of the book's pictures, but for any that was removed since the book was made."""
    paths = {(photo.turn_id, photo.name): photo.path for photo in patient.album.photos()}
    pictures = (one for chapter in book.chapters for story in chapter.stories for one in story.pictures)
    return {one: paths[one.turn_id, one.name] for one in pictures if (one.turn_id, one.name) in paths}


def with_times_in_words(book: Book) -> Book:
    def worded(time: str) -> str:
        said = time and time_in_words(book.language, time, long=True)
        return said[:1].upper() + said[1:]

    chapters = [
        replace(
            chapter,
            years=worded(chapter.years),
            stories=[replace(story, time=worded(story.time)) for story in chapter.stories],
        )
        for chapter in book.chapters
    ]
    return replace(book, chapters=chapters)


def with_birth_in_words(page: AboutMe) -> AboutMe:
    when = page.born and time_in_words(page.language, page.born, long=True)
    return replace(page, born=when and words(page.language)["about_me"]["born"].format(when=when))


def _paper(patient: Patient) -> Paper:
    return paper_of(patient.view(lambda graph: graph.profile.country, [Profile]))


def _for_typst(document: Book | AboutMe, texts: str, paper: Paper) -> dict[str, Any]:
    return {**to_builtins(document), "texts": words(document.language)[texts], "paper": paper}


def _html(name: str, language: Language, **values: object) -> bytes:
    styles = Markup((STATIC / "book.css").read_text(encoding="utf-8"))
    template = template_environment(language).get_template(f"{name}_file.html")
    return template.render(values, styles=styles).encode()
