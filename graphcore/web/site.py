"""The objects that all routes share, and the site's addresses."""

import re
from ipaddress import ip_address
from typing import Annotated, Any
from urllib.parse import quote, urlencode, urlsplit

from fastapi import Depends, Request

from graphcore.actions.conversations import Conversations
from graphcore.clinic.confirmation import future_birth, given_answers, require_answers, similar_id
from graphcore.clinic.rate_limits import LoginThrottle, TokenRateLimit
from graphcore.clinic.staff import Staff
from graphcore.clinic.translations import Problem
from graphcore.errors import InputError
from graphcore.memory import Memory
from graphcore.model.clinic import Account
from graphcore.model.validation import stated_profile
from graphcore.patient import Patient

# Browsers, proxies and the router all decode %2F and %2E, so a patient's id uses escapes of its own.
_ESCAPES = {"~": "~0", "/": "~1", ".": "~2"}
_NEEDS_ESCAPE = re.compile(r"[~/]|^\.")
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}


class Site:
    def __init__(self, conversations: Conversations, chat_url: str | None, public_url: str | None) -> None:
        self.conversations = conversations
        self.memory = memory = conversations.memory
        self.chat_url = chat_url
        """Rasa's channel; None while the agent is off."""
        self.public_url = public_url
        self.staff = Staff(memory.clinic, memory.settings.clinic)
        self.throttle = LoginThrottle(memory.clinic, memory.settings.clinic)
        self.rates = TokenRateLimit(memory.clinic, memory.settings.clinic.token_calls_a_minute)

    def origin(self, request: Request) -> str:
        """The site's origin, as a browser sees it."""
        return self.public_url or f"http://{request.headers.get('host')}"

    def answers_to(self, host: str) -> bool:
        """Whether a request with this Host header is accepted. This protects against DNS rebinding.

        With a public URL any Host is accepted: cookies and forms are tied to that URL, and a proxy may
        rewrite the header.
        """
        if self.public_url:
            return True
        name = re.sub(r":\d*$", "", host).lower()
        own = ("localhost", *map(str.lower, self.memory.settings.clinic.hosts))
        return name in own or _is_address(name)

    def cookie_name(self, name: str) -> str:
        """The cookie's full name.

        Behind TLS, the `__Host-` prefix makes browsers refuse it from another host or over plain HTTP.
        """
        return f"__Host-lifeweave-{name}" if self.public_url else f"lifeweave-{name}"

    def add_patient(
        self,
        account: Account,
        patient_id: str,
        *,
        new_patient: bool = False,
        allow_future: bool = False,
        **profile: Any,
    ) -> Patient:
        """Create a patient and assign them to the account.

        An id in use is refused, or anyone could assign any patient to themselves. An id very like a stored
        one needs `new_patient`, and a date of birth in the future needs `allow_future`.
        """
        patient, stored = (
            self.memory.patient(patient_id, **profile, allow_future=True),
            self.memory.patients(),
        )
        if patient_id in stored:
            raise Problem("patient_exists", 409)
        visible = stored if account.administrator else self.memory.caseloads.patients_of(account)
        born = stated_profile(None, None, None, profile.get("born")).get("born")
        answers = given_answers(new_patient=new_patient, allow_future=allow_future)
        require_answers([*similar_id(patient_id, stored, visible), *future_birth(born)], answers)
        if not patient.save():
            raise Problem("patient_exists", 409)
        self.memory.caseloads.assign(account, patient_id)
        self.memory.caseloads.log(account, "change", "new", patient_id)
        return patient

    def patient_for(self, request: Request) -> Patient:
        """The patient for whom the gate admitted the request, with no notes for their link or a carer."""
        patient, account = self.memory.patient(request.state.patient_id), request.state.account
        return patient if account and account.reads_notes else patient.without_notes()

    def chat_link(self, request: Request, patient_id: str) -> str:
        """Make a link to the patient's chat page, where they are first asked for consent.

        The token follows a #, so it never reaches a proxy's log.
        """
        account = request.state.account
        if self.memory.consents.state(patient_id) is None:
            self.memory.consents.record(patient_id, "asked", by=account.name)
        token = self.memory.create_link(patient_id)
        self.memory.caseloads.note_link(account, patient_id, token)
        return f"{self.origin(request)}/welcome#{token}"


def _is_address(name: str) -> bool:
    try:
        ip_address(name.removeprefix("[").removesuffix("]"))
    except ValueError:
        return False
    return True


async def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(site_of)]


def patient_of(memory: Memory, link: str) -> str:
    """The id of the patient whose link token this is. Raises a `Problem` if there is none."""
    if patient_id := memory.patient_of_link(link):
        return patient_id
    raise Problem("bad_link", 401)


def checked_public_url(given: str) -> str:
    """Check `--public-url`, and return it as browsers write it in the Origin header."""
    try:
        parts = urlsplit(given)
        if parts.scheme == "https" and parts.hostname and parts.port != 0:
            origin = f"https://{parts.netloc.lower().removesuffix(':443')}"
            if not (parts.path.strip("/") or parts.query or parts.fragment or "@" in origin):
                return origin
    except ValueError:
        pass
    raise InputError(
        "--public-url takes an https address with no path, such as https://lifeweave.example.org."
    )


def patient_url(patient_id: str, page: str = "brief", /, **query: object) -> str:
    """The address of one of a patient's pages. Query values that are None are left out."""
    segment = _NEEDS_ESCAPE.sub(lambda found: _ESCAPES[found[0]], patient_id)
    given = {name: value for name, value in query.items() if value is not None}
    return f"/patients/{quote(segment, safe='')}/{page}" + (f"?{urlencode(given)}" if given else "")


def patient_id_from_url(segment: str) -> str:
    """The patient's id in a segment of a path that `patient_url` wrote."""
    return re.sub("~[012]", lambda found: _UNESCAPES[found[0]], segment)
