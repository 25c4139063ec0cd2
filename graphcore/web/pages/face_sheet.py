"""The face sheet: the patient's standing facts on one page, with the forms that correct them."""

from fastapi import APIRouter, Response

from graphcore.clinical.face_sheet import Entry
from graphcore.model.claims import Field
from graphcore.model.graph import Graph
from graphcore.web.page import ThePatientPage

SECTIONS: dict[str, tuple[Field, ...]] = {
    "personal": ("name", "born", "lives_in", "lives_with", "partner"),
    "work": ("occupation", "education"),
    "health": ("condition", "symptom", "measure"),
    "medicines": ("medication",),
    "substances": ("substance",),
    "goals": ("goal", "interest", "habit"),
}
"""The page's headings, with the fields under each."""

routes = APIRouter(prefix="/patients/{patient_id}")


@routes.get("/face_sheet")
def face_sheet(page: ThePatientPage) -> Response:
    def show(graph: Graph) -> Response:
        sheet = page.patient.face_sheet()
        lines = (*sheet.entries, *sheet.details)
        sections = [
            {
                "name": name,
                "fields": fields,
                "current": _under(fields, [one for one in lines if one.current]),
                "past": _under(fields, [one for one in lines if not one.current]),
                "denied": _under(fields, list(sheet.denied)),
            }
            for name, fields in SECTIONS.items()
        ]
        return page.show_with(graph, "face_sheet", sheet=sheet, sections=sections)

    return page.patient.view(show)


def _under(fields: tuple[Field, ...], lines: list[Entry]) -> list[Entry]:
    return [line for field in fields for line in lines if line.field == field]
