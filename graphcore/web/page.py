"""What a page's route receives: `Page`, or `PatientPage` for a page about one patient.

A route answers with `show`, which renders a template, or `go`, which redirects. static/app.js sends the
forms: it shows an error or a rendered fragment in place, and follows a redirect.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Generic, TypeVar
from unicodedata import normalize
from urllib.parse import quote
from zoneinfo import ZoneInfo

from fastapi import Depends, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from graphcore.clinic.translations import words
from graphcore.exporters.documents import CONTENT_TYPES, Document, book_file
from graphcore.exporters.formats import FORMATS, FormatName, ending_of, exported
from graphcore.memory import Memory
from graphcore.model.clinic import Account, LogAction, LogEntry
from graphcore.model.graph import Graph
from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.validation import LARGEST_FILE_MB
from graphcore.patient import Patient
from graphcore.safety.helplines import read_helplines
from graphcore.web.site import Site, patient_url
from graphcore.web.size_limits import LARGEST_UPLOAD_MB
from graphcore.web.templating import templates

ROWS = 40

Item = TypeVar("Item")
PageNumber = Annotated[int, Query(alias="page", ge=1, le=10**6)]

Id = Annotated[str, Query(alias="id")]


@dataclass(frozen=True)
class ListPage(Generic[Item]):
    """One page of a long list."""

    rows: Sequence[Item]
    number: int
    has_more: bool
    count: int | None = None
    """The number of pages, if it is known."""


def part_of(items: Sequence[Item], number: int, size: int = ROWS) -> ListPage[Item]:
    """Page `number` of the items, counted from 1. A number past the end gives the last page."""
    count = max(1, -(-len(items) // size))
    number = min(number, count)
    return ListPage(items[(number - 1) * size : number * size], number, number < count, count)


class Page:
    """The request, the signed-in account and the reader's language."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.site: Site = request.app.state.site
        self.memory: Memory = self.site.memory
        self._account: Account | None = getattr(request.state, "account", None)
        self.language = self._account.language if self._account else _browser_language(request)

    @property
    def account(self) -> Account:
        assert self._account, "The gate admits only staff to this route."
        return self._account

    def show(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        """Render web/templates/TEMPLATE.html with these values."""
        shared = {
            "request": self.request,
            "account": self._account,
            "csrf": getattr(self.request.state, "csrf", ""),
            "page": template,
            "largest": {"file": LARGEST_FILE_MB, "upload": LARGEST_UPLOAD_MB},
            "helplines": read_helplines(self.memory.settings.safety.helplines),
            "agent_is_on": self.site.chat_url is not None,
        }
        text = templates(self.language).get_template(f"{template}.html").render(shared | values)
        return HTMLResponse(text, status)

    def go(self, url: str | None = None, done: str | None = None, **values: object) -> JSONResponse:
        """Send the browser to `url`, or reload the page. `done` names the confirmation to show there."""
        return JSONResponse({"go": url, "done": done and words(self.language)["done"][done].format(**values)})

    def log_as(self, action: LogAction) -> None:
        """Log this request as another action than its method implies, such as a preview as a read."""
        self.request.state.access.action = action

    def with_cookie(self, response: Response, name: str, value: str | None, days: int = 0) -> Response:
        """Set a cookie that lasts for `days`, or else until the browser closes. None removes it."""
        response.set_cookie(
            self.site.cookie_name(name),
            value or "",
            max_age=(days * 86_400 or None) if value else 0,
            secure=self.site.public_url is not None,
            httponly=True,
            samesite="lax",
        )
        return response


class PatientPage(Page):
    """A page about the patient in the address. The gate has already checked access to them."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.patient: Patient = self.site.patient_for(request)
        self.url = partial(patient_url, self.patient.id)

    def show_with(self, graph: Graph, template: str, /, **values: Any) -> HTMLResponse:
        """Render a template that reads this graph. Call it inside `Patient.view`."""
        return self.show(
            template,
            graph=graph,
            url=self.url,
            album=self.patient.album,
            zone=ZoneInfo(graph.profile.timezone),
            **values,
        )

    def view(self, template: str, /, **values: Any) -> HTMLResponse:
        """Render a template that needs nothing computed from the graph beforehand."""
        return self.patient.view(lambda graph: self.show_with(graph, template, **values))


def _browser_language(request: Request) -> Language:
    """The language in which this browser last showed the chat or the workspace, or else its own."""
    cookie = "locale" if request.scope["path"].startswith(("/chat", "/welcome")) else "language"
    last_used = request.cookies.get(request.app.state.site.cookie_name(cookie), "")
    listed = [last_used, *request.headers.get("Accept-Language", "").split(",")]
    wanted = (part.strip()[:2].lower() for part in listed)
    return next((code for code in wanted if code in LANGUAGES), "en")


ThePage = Annotated[Page, Depends()]
ThePatientPage = Annotated[PatientPage, Depends()]


def log_part(page: Page, patient_id: str | None, number: int) -> ListPage[LogEntry]:
    """One page of the access log, for one patient or for all."""
    entries = page.memory.clinic.log_entries(patient_id, (number - 1) * ROWS, ROWS + 1)
    return ListPage(entries[:ROWS], number, len(entries) > ROWS)


def download(patient: Patient, chosen: FormatName) -> Response:
    """The export as a file to download.

    Only the book is named after the patient, because a name stays in the browser's list of downloads.
    """
    if chosen in CONTENT_TYPES:
        return attachment(book_file(patient, chosen))
    headers = {"Content-Disposition": f'attachment; filename="lifeweave{ending_of(chosen)}"'}
    return Response(exported(patient, chosen), headers=headers, media_type=FORMATS[chosen].content_type)


def attachment(document: Document) -> Response:
    """A file to download under its own name, which may have any letters (RFC 6266)."""
    fallback = re.sub(r"[^\w .-]", "", normalize("NFKD", document.name), flags=re.ASCII).lstrip(" -")
    disposition = f"attachment; filename=\"{fallback}\"; filename*=UTF-8''{quote(document.name, safe='')}"
    return Response(
        document.content, headers={"Content-Disposition": disposition}, media_type=document.content_type
    )
