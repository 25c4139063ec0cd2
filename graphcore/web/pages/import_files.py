"""The page that previews and imports files."""

from contextlib import suppress
from datetime import date
from typing import Annotated

from fastapi import APIRouter, File, Form, Response, UploadFile

from graphcore.clinic.confirmation import VERSIONS, ConfirmationNeeded, given_answers
from graphcore.clinic.translations import SeveralErrors, words
from graphcore.errors import InputError
from graphcore.importers.formats import READERS
from graphcore.importers.importer import read_bytes, request_for
from graphcore.importers.timestamps import DateOrder
from graphcore.importers.transcript import Export, ImportOptions
from graphcore.model.transcript import Turns
from graphcore.pipeline.importing.plan import SHOWN_DIFFERENCES, Imported
from graphcore.pipeline.retention import past_retention
from graphcore.web.forms import Text, Ticked
from graphcore.web.page import PatientPage, ThePatientPage

routes = APIRouter(prefix="/patients/{patient_id}")


@routes.get("/import")
def import_form(page: ThePatientPage) -> Response:
    return page.view("import", endings=sorted(filter(None, READERS)))


@routes.post("/import")
def import_files(
    page: ThePatientPage,
    files: Annotated[list[UploadFile], File()],
    speaker: Text = "",
    companions: Text = "",
    clinicians: Text = "",
    day: Annotated[date | None, Form()] = None,
    date_order: Annotated[DateOrder | None, Form()] = None,
    transcript: Text = "",
    plain: Ticked = False,
    bring_back: Ticked = False,
    same_person: Ticked = False,
    allow_future: Ticked = False,
    versions: Annotated[list[str] | None, Form()] = None,
    confirmed: Ticked = False,
) -> Response:
    """Show the preview or, once it is `confirmed`, import the files.

    The browser sends the files both times, so none is kept on the server in between. Each of `versions`
    answers one question of the preview, as "ID=CHOICE".
    """
    settings = page.memory.settings
    options = ImportOptions(
        speakers=_names(speaker),
        companions=_names(companions),
        clinicians=_names(clinicians),
        day=day,
        date_order=date_order,
        plain=plain,
        transcript=transcript.strip() or None,
        among_others=len(files) > 1,
        most_characters=settings.largest_import,
    )
    answers = given_answers(same_person=same_person, allow_future=allow_future)
    for question_id, _, choice in (chosen.rpartition("=") for chosen in versions or ()):
        if choice in VERSIONS:
            answers[question_id] = choice
    others = page.memory.caseloads.patients_of(page.account)
    request = request_for(
        _read(page, files, options), options, answers, bring_back=bring_back, other_patients=others
    )
    if confirmed:
        # If a question is still open, the preview asks it.
        with suppress(ConfirmationNeeded):
            return _go_to_brief(page, page.patient.import_files(request))
    page.log_as("read")
    return page.view(
        "preview",
        plan=page.patient.plan_import(request),
        answers=answers,
        shown_differences=SHOWN_DIFFERENCES,
        past_retention=past_retention,
        retention_days=settings.retention_days,
    )


def _go_to_brief(page: PatientPage, imported: Imported) -> Response:
    texts, counts = words(page.language)["counts"], imported.counts
    more = "".join(f" {texts[name].format(count=count)}" for name, count in imported.changes.items())
    return page.go(
        page.url("brief"), "imported", new=counts["added"], old=counts["already_stored"], more=more
    )


def _names(listed: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, listed.split(";"))))


def _read(
    page: PatientPage, files: list[UploadFile], options: ImportOptions
) -> list[tuple[str, Turns | Export]]:
    """Read the uploaded files. One error reports the faults of all of them."""
    read, faults = [], []
    for file in files:
        name = file.filename or ""
        try:
            read.append((name, read_bytes(file.file.read(), name, page.patient.id, options)))
        except InputError as error:
            faults.append(error)
    if faults:
        raise SeveralErrors(faults)
    return read
