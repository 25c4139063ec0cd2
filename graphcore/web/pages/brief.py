"""The brief, and the page of risk flags."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from graphcore.clinical.sheet_changes import change_labels
from graphcore.web.forms import Text
from graphcore.web.page import PageNumber, ThePatientPage, part_of

routes = APIRouter(prefix="/patients/{patient_id}")


@routes.get("/brief")
def brief(page: ThePatientPage) -> Response:
    return page.patient.view(
        lambda graph: page.show_with(graph, "brief", brief=page.patient.brief(), change_labels=change_labels)
    )


@routes.get("/flags")
def flags(page: ThePatientPage, number: PageNumber = 1) -> Response:
    return page.patient.view(
        lambda graph: page.show_with(graph, "flags", part=part_of(page.patient.flags(), number))
    )


@routes.post("/acknowledge")
def acknowledge(page: ThePatientPage, flag: Text, false_alarm: Annotated[bool, Form()] = False) -> Response:
    page.patient.acknowledge(flag, by=page.account.name, false_alarm=false_alarm)
    return page.go(done="false_alarm" if false_alarm else "acknowledged")
