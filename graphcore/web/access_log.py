"""Writes the access log's line for a request by staff, and words the lines for the pages.

The line is written when the outcome is known, and before any of the response is sent. Its subject is the
route's path after the patient's id, such as "links/revoke". The subject's words are in the table `logged`
of data/LANGUAGE/web/ or, for a page, its title.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from fastapi import Request
from fastapi.routing import APIRoute

from graphcore.clinic.caseload import Caseloads
from graphcore.clinic.translations import words
from graphcore.model.clinic import Account, LogAction
from graphcore.model.parse import Language

READS = ("GET", "HEAD")
READS_BY_POST = ("rank",)
REMOVALS = {"record": "erase", "turns": "forget", "corrections": "undo", "links": "links/revoke"}
"""What the log calls a DELETE request. Any other is its path with "/remove"."""
UNKNOWN = "unknown"
"""The subject of a request that no route takes. Its path may be anything, so it is not logged."""

_NOT_SUBJECT = re.compile(r"^(/api)?(/patients/\{\w+\})?|/\{[^}]*\}")


@dataclass
class Access:
    """What a member of staff asks for. A route may change it, through `Page.log_as`."""

    account: Account
    action: LogAction
    what: str
    patient_id: str | None

    def log(self, caseloads: Caseloads, status: int) -> None:
        """Write the line for a response with this HTTP status.

        Routes that are not about one patient log their own successes, since they know whom those concern.
        """
        if status >= 400:
            if self.patient_id or self.action == "change" or status == 403:
                outcome: LogAction = "failed" if status >= 500 else "refused"
                caseloads.log_request(self.account, outcome, self.what, self.patient_id)
        elif self.patient_id:
            caseloads.log_request(self.account, self.action, self.what, self.patient_id)


def access_for(
    request: Request, routes: Iterable[APIRoute], account: Account, patient_id: str | None
) -> Access:
    method, path = request.method, request.scope["path"]
    found = (one for one in routes if method in (one.methods or ()) and one.path_regex.match(path))
    what = subject_of(method, route.path) if (route := next(found, None)) else UNKNOWN
    return Access(account, "read" if method in READS or what in READS_BY_POST else "change", what, patient_id)


def subject_of(method: str, route_path: str) -> str:
    """The log's name for a route. A deletion gets its own name, unlike an edit."""
    what = _NOT_SUBJECT.sub("", route_path).strip("/") or "record"
    return REMOVALS.get(what, f"{what}/remove") if method == "DELETE" else what


def subject_in_words(what: str, language: Language) -> str:
    """A line's subject for the pages. What follows a space, such as a colleague's name, is kept as it is."""
    texts = words(language)
    key, _, rest = what.partition(" ")
    text = texts["logged"].get(key) or texts.get(key, {}).get("title") or texts["logged"][UNKNOWN]
    return f"{text} {rest}".strip()
