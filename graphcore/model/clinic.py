"""The records that a clinic keeps beside its patients' graphs: accounts, consents, media and more."""

import hashlib
from datetime import datetime
from typing import Literal

from msgspec import Struct

from graphcore.model.parse import Language

KeyKind = Literal["session", "token", "invitation"]
ConsentState = Literal["asked", "given", "withdrawn"]
LogAction = Literal["read", "change", "refused", "failed", "sign_in"]

ERASED = ""
"""Stands in the access log for the id of a patient who was erased."""


class Account(Struct, frozen=True):
    id: str
    """The name in lower case."""
    name: str
    administrator: bool = False
    password_hash: str = ""
    """Empty until the invitation is taken up."""
    language: Language = "en"
    reads_notes: bool = True
    """False for a relative, a carer or a bot, from whom the clinicians' notes are hidden."""


class Key(Struct, frozen=True):
    """A secret that authenticates an account: a browser session, an API token or an invitation."""

    id: str
    """The secret's digest."""
    kind: KeyKind
    account_id: str | None
    """None in the invitation to make the first account."""
    made_at: datetime
    expires_at: datetime | None = None
    label: str = ""


class Assignment(Struct, frozen=True):
    """Puts a patient on an account's caseload."""

    id: str
    account_id: str
    patient_id: str


class Consent(Struct, frozen=True):
    """One step in the history of a patient's consent to the chat. The latest holds."""

    id: str
    patient_id: str
    state: ConsentState
    at: datetime
    by: str | None = None
    """The member of staff who recorded it; None for the patient."""
    notice: str = ""
    """The text that was agreed to."""


class Notice(Struct, frozen=True):
    """The clinic's own privacy notice."""

    id: str
    """Its language."""
    text: str
    """Empty if the clinic has gone back to the standard text."""
    changed_at: datetime | None = None


class Copy(Struct, frozen=True):
    """Marks a store as unusable while another store is being copied into it."""

    id: str
    patient_ids: tuple[str, ...] = ()
    """The patients who are to be copied."""


class Backup(Struct, frozen=True):
    """Marks a store as a backup."""

    id: str
    made_at: datetime
    media: int = 0
    """How many photos and videos were backed up with it."""


class Attachment(Struct, frozen=True):
    """A photo or video of a turn. The file itself is outside the store."""

    id: str
    """The file's path within a media folder."""
    patient_id: str
    turn_id: str
    folders: tuple[str, ...]
    """The media folders in which the file has been seen."""
    is_written: bool = True
    """False until the file is complete. Until then it is not shown or copied, only deleted."""
    position: int = 0
    """The key that sorts a patient's photos."""
    caption: str = ""
    offset: int | None = None
    """Where in the turn its event is told, since a turn may tell of several. None means the main one."""

    @property
    def name(self) -> str:
        """A digest of the content, and the ending of its format."""
        return self.id.rpartition("/")[2]


class FileDeletion(Struct, frozen=True):
    """A media file that is still to be deleted, because its `Attachment` was removed."""

    id: str
    folders: tuple[str, ...]


class SearchedFolder(Struct, frozen=True):
    """A media folder whose files from a store of format 1 have been recorded."""

    id: str


class LinkMaker(Struct, frozen=True):
    """Who was shown a patient's chat link, and so may have kept it."""

    id: str
    """The link's digest."""
    patient_id: str
    account_id: str | None
    """None once the link was revoked because they lost access. The patient then needs a new one."""
    made_at: datetime


class Attempt(Struct, frozen=True):
    """A failed or unfinished attempt to sign in, counted to slow down password guessing."""

    id: str
    name: str
    """The start of a digest of the account's name. `address` is the same of the client's address."""
    address: str
    at: datetime


class Allowance(Struct, frozen=True):
    """A share of one token's calls for one minute, reserved by one process for rate limiting."""

    id: str
    minute: int


class LogEntry(Struct, frozen=True):
    """A line of the access log. It holds none of a patient's words."""

    at: datetime
    who: str
    """Empty for the holder of a patient's link."""
    deed: LogAction
    """The action. The field keeps this name because stores and backups use it."""
    what: str
    patient_id: str | None = None


MediaRecord = Attachment | FileDeletion | SearchedFolder
AccessRecord = Account | Key | Assignment | LinkMaker | Attempt | Allowance
ClinicRecord = Copy | Backup | Consent | Notice | AccessRecord | MediaRecord


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
