"""The genogram: the drawing, its legend, and each member's marks with their words."""

from datetime import UTC, datetime
from urllib.parse import quote

from fastapi import APIRouter, Response
from markupsafe import Markup

from graphcore.clinical.genogram import legend, wording
from graphcore.clinical.genogram.records import Genogram
from graphcore.model.graph import Graph
from graphcore.search.views import people
from graphcore.web.page import ThePatientPage

routes = APIRouter(prefix="/patients/{patient_id}")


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
        )

    return page.patient.view(show)


@routes.get("/genogram/svg")
def download(page: ThePatientPage) -> Response:
    return svg_file(page.patient.genogram(language=page.language))


def svg_file(family: Genogram) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="genogram.svg"'}
    return Response(family.svg(), headers=headers, media_type="image/svg+xml")
