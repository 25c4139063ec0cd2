"""The life-story book with its choices, what to ask next, and "About me"."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from graphcore.book.choices import ARRANGEMENTS
from graphcore.book.records import Arrangement
from graphcore.clinic.translations import words
from graphcore.exporters.book import picture_files, with_birth_in_words, with_times_in_words
from graphcore.exporters.documents import DocumentFormat, about_me_file, book_file
from graphcore.web.page import ListPage, PageNumber, ThePatientPage, attachment, part_of

HELD_BACK_SHOWN = 5
"""More are on a page of their own."""

Chosen = Annotated[DocumentFormat, Query(alias="format")]

routes = APIRouter(prefix="/patients/{patient_id}")


@routes.get("/book")
def book(page: ThePatientPage, number: PageNumber = 1, exact: bool = False) -> Response:
    """Show the book in the patient's language. A long one is split into volumes here, but not in a file."""
    shown = page.patient.book(exact=exact, volume=number)
    number = min(number, shown.volumes)
    return page.view(
        "book",
        book=with_times_in_words(shown),
        texts=words(shown.language)["book"],
        files=picture_files(page.patient, shown),
        source=lambda picture: page.url("media", turn=picture.turn_id, name=picture.name),
        part=ListPage((), number, number < shown.volumes, shown.volumes),
        held=shown.held_back[:HELD_BACK_SHOWN],
        pairs=page.patient.about_me().maybe_same if shown.family else [],
        arrangements=ARRANGEMENTS,
        swapped=_swapped,
    )


@routes.get("/book/file")
def save_book(page: ThePatientPage, chosen: Chosen = "pdf", exact: bool = False) -> Response:
    return attachment(book_file(page.patient, chosen, exact=exact))


@routes.post("/book/chapters")
def arrange(
    page: ThePatientPage,
    chapters: Annotated[Arrangement, Form()],
    order: Annotated[tuple[str, ...], Form()] = (),
) -> Response:
    page.patient.arrange_book(chapters, order, by=page.account.name)
    return page.go(done="saved")


@routes.get("/held_back")
def held_back(page: ThePatientPage, number: PageNumber = 1) -> Response:
    return page.view("held_back", part=part_of(page.patient.held_back(), number))


@routes.get("/ask_next")
def ask_next(page: ThePatientPage) -> Response:
    return page.view("ask_next", questions=page.patient.ask_next(language=page.language))


@routes.get("/about_me")
def about_me(page: ThePatientPage) -> Response:
    about = page.patient.about_me()
    return page.view("about_me", about=with_birth_in_words(about), texts=words(about.language)["about_me"])


@routes.get("/about_me/file")
def save_about_me(page: ThePatientPage, chosen: Chosen = "pdf") -> Response:
    return attachment(about_me_file(page.patient, chosen))


def _swapped(order: Sequence[str], place: int) -> list[str]:
    """The order with the chapter at that place and the next one exchanged."""
    return [*order[:place], order[place + 1], order[place], *order[place + 2 :]]
