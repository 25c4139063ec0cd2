"""An administrator's pages: staff, assignments, the privacy notice and the whole access log."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from graphcore.clinic.translations import Problem
from graphcore.model.clinic import Account
from graphcore.model.parse import LANGUAGES, Language
from graphcore.web.forms import Text, Ticked
from graphcore.web.page import Page, PageNumber, ThePage, log_part, part_of

routes = APIRouter(prefix="/admin")


@routes.get("/staff")
def staff(page: ThePage) -> Response:
    return page.show("staff", accounts=page.site.staff.accounts())


@routes.post("/staff")
def add_account(page: ThePage, name: Text, administrator: Ticked = False, carer: Ticked = False) -> Response:
    return _invitation(page, page.site.staff.add(name, administrator=administrator, reads_notes=not carer))


@routes.post("/staff/notes")
def set_reads_notes(page: ThePage, name: Text, allowed: Ticked) -> Response:
    account = page.site.staff.named(name)
    page.site.staff.set_reads_notes(account, reads_notes=allowed)
    page.memory.caseloads.log(
        page.account, "change", f"{'notes_shown' if allowed else 'notes_hidden'} {account.name}"
    )
    return page.go(done="saved")


@routes.post("/staff/invite")
def invite_again(page: ThePage, name: Text) -> Response:
    return _invitation(page, page.site.staff.named(name))


@routes.post("/staff/remove")
def remove_account(page: ThePage, name: Text) -> Response:
    account = page.site.staff.named(name)
    if account.id == page.account.id:
        raise Problem("own_account")
    cut_off = page.site.staff.remove(account)
    page.memory.caseloads.log(page.account, "change", f"admin/staff/remove {account.name}")
    return page.go(done="links_ended" if cut_off else "removed", count=len(cut_off))


@routes.get("/assignments")
def assignments(page: ThePage, number: PageNumber = 1) -> Response:
    teams = page.memory.caseloads.teams()
    part = part_of(sorted(teams, key=lambda patient_id: (bool(teams[patient_id]), patient_id)), number)
    flags = page.memory.open_flags(part.rows)
    page.memory.caseloads.log(page.account, "read", "assignments")
    return page.show("assignments", part=part, teams=teams, flags=flags, accounts=page.site.staff.accounts())


@routes.post("/assignments")
def assign(page: ThePage, patient: Text, name: Text, assigned: Annotated[bool, Form()]) -> Response:
    account, caseloads = page.site.staff.named(name), page.memory.caseloads
    if not page.memory.clinic.has_patient(patient):
        raise Problem("no_page", 404)
    done = "saved"
    if assigned:
        caseloads.assign(account, patient)
    elif caseloads.unassign(account, patient):
        done = "links_ended"
    caseloads.log(page.account, "change", f"{'assign' if assigned else 'unassign'} {account.name}", patient)
    return page.go(done=done, count=1)


@routes.get("/notice")
def notices(page: ThePage) -> Response:
    return page.show("notice", notices={code: page.memory.consents.notice(code) for code in LANGUAGES})


@routes.post("/notice")
def set_notices(
    page: ThePage,
    language: Annotated[list[Language], Form()],
    text: Annotated[list[str], Form()],
    shown: Annotated[list[str] | None, Form()] = None,
) -> Response:
    """Save each text that differs from the one that was shown, so that a colleague's other edits stay."""
    if len(text) != len(language):
        raise Problem("bad_request")
    as_shown = dict(zip(language, shown or (), strict=False))
    for code, new in zip(language, text, strict=True):
        if new != as_shown.get(code):
            page.memory.consents.set_notice(code, new)
    page.memory.caseloads.log(page.account, "change", "notice")
    return page.go(done="saved")


@routes.get("/log")
def access_log(page: ThePage, number: PageNumber = 1) -> Response:
    page.memory.caseloads.log(page.account, "read", "log")
    return page.show("log", part=log_part(page, None, number))


def _invitation(page: Page, account: Account) -> Response:
    link = f"{page.site.origin(page.request)}/setup#{page.site.staff.invite(account)}"
    page.memory.caseloads.log(page.account, "change", f"invitation {account.name}")
    return page.show("secret", kind="invitation", secret=link, next=None, name=account.name)
