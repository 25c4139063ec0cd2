"""A patient's details, chat link, consent, access log, export and erasure."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response

from graphcore.clinic.translations import Problem
from graphcore.exporters.formats import FORMATS, FormatName
from graphcore.web.forms import ProfileFields, Text, Ticked, time_zones
from graphcore.web.page import PageNumber, ThePatientPage, download, log_part

routes = APIRouter(prefix="/patients/{patient_id}")


@routes.get("/record")
def record(page: ThePatientPage) -> Response:
    caseloads = page.memory.caseloads
    return page.view(
        "record",
        consents=page.memory.consents.history(page.patient.id),
        links=caseloads.links(page.patient.id),
        needs_link=page.patient.id in caseloads.needing_links(),
        zones=time_zones(),
        formats=FORMATS,
    )


@routes.post("/record")
def set_profile(page: ThePatientPage, profile: ProfileFields, allow_future: Ticked = False) -> Response:
    page.memory.patient(page.patient.id, **profile, allow_future=allow_future).save()
    return page.go(done="saved")


@routes.post("/links")
def create_link(page: ThePatientPage) -> Response:
    return page.show(
        "secret", kind="link", secret=page.site.chat_link(page.request, page.patient.id), next=None
    )


@routes.post("/links/revoke")
def revoke_links(page: ThePatientPage) -> Response:
    page.memory.caseloads.revoke_links(page.patient.id)
    return page.go(done="revoked")


@routes.post("/consent")
def record_consent(page: ThePatientPage, state: Annotated[Literal["given", "withdrawn"], Form()]) -> Response:
    page.memory.consents.record(page.patient.id, state, by=page.account.name)
    return page.go(done="saved")


@routes.get("/log")
def access_log(page: ThePatientPage, number: PageNumber = 1) -> Response:
    return page.view("access", part=log_part(page, page.patient.id, number))


@routes.get("/export")
def export(
    page: ThePatientPage, chosen: Annotated[FormatName, Query(alias="format")] = "json", notes: bool = True
) -> Response:
    return download(page.patient if notes else page.patient.without_notes(), chosen)


@routes.post("/erase")
def erase(page: ThePatientPage, name: Text = "") -> Response:
    if name.split() != page.patient.id.split():
        raise Problem("other_patient")
    page.patient.erase()
    return page.go("/", "erased")
