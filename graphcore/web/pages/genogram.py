"""The genogram: the drawing, its legend, and each member's marks with their words."""

from datetime import UTC, date, datetime
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Response
from markupsafe import Markup
from msgspec.structs import replace

from graphcore.clinical.genogram import legend, wording
from graphcore.clinical.genogram.family import PLACES
from graphcore.clinical.genogram.records import Genogram
from graphcore.extract.lexicon.people import role_named, term_for
from graphcore.model.graph import Graph
from graphcore.model.parse import Language
from graphcore.model.truth import Correction
from graphcore.model.validation import YEARS
from graphcore.search.views import people
from graphcore.web.forms import Text
from graphcore.web.page import ThePatientPage

routes = APIRouter(prefix="/patients/{patient_id}")

Year = Annotated[int | None, Form(ge=YEARS.start, lt=YEARS.stop)]


@routes.get("/genogram")
def genogram(page: ThePatientPage) -> Response:
    def show(graph: Graph) -> Response:
        family = page.patient.genogram(language=page.language)
        return page.show_with(
            graph,
            "genogram",
            genogram=family,
            drawing=Markup(family.svg(legend=False, link=lambda target: f"#{quote(target)}")),
            today=graph.local_day(datetime.now(UTC)),
            legend=legend,
            wording=wording,
            people=people(graph),
            typed=[
                one
                for one in (*family.members, *family.unplaced)
                if one.entered and one.id not in graph.entities
            ],
            kin_terms=_kin_terms(page.language),
        )

    return page.patient.view(show)


def _kin_terms(language: Language) -> list[str]:
    """The words for one relative that have a place in the drawing, the nearest kin first."""
    terms = dict.fromkeys(filter(None, (term_for(concept, language) for concept in PLACES)))
    return [term for term in terms if (role := role_named(term)) and not role.plural]


@routes.post("/genogram/relative")
def add_relative(
    page: ThePatientPage,
    of: Text,
    word: Text,
    name: Text = "",
    illness: Text = "",
    born: Year = None,
    died_in: Year = None,
    died: Annotated[bool, Form()] = False,
) -> Response:
    first, last = (date(year, 1, 1) if year else None for year in (born, died_in))
    made = Correction("relative", (of,), name.strip() or None, first, last, page.account.name, word=word)
    page.patient.correct(replace(made, died=died, illness=illness.strip() or None))
    return page.go(done="corrected")


@routes.get("/genogram/svg")
def download(page: ThePatientPage) -> Response:
    return svg_file(page.patient.genogram(language=page.language))


def svg_file(family: Genogram) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="genogram.svg"'}
    return Response(family.svg(), headers=headers, media_type="image/svg+xml")
