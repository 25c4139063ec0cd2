"""What a clinician enters that is not a correction: notes and questionnaire totals.

Entries are stored as given. No stage reads them, so they never reach search, context or the agent.
"""

from datetime import date, datetime
from typing import Literal, get_args

from msgspec import Struct

NoteForm = Literal["soap", "dap", "free", "addendum"]
SECTIONS: dict[NoteForm, tuple[str, ...]] = {
    "soap": ("subjective", "objective", "assessment", "plan"),
    "dap": ("data", "assessment", "plan"),
    "free": ("text",),
    "addendum": ("text",),
}
"""The fields of a note that each form uses, in order."""

AlertCause = Literal["forgotten", "asked", "replaced"]
"""Staff forgot the words, the patient asked the agent to, or a corrected transcript no longer has them."""

Instrument = Literal["PHQ-9", "GAD-7", "AUDIT"]
HIGHEST_TOTALS: dict[Instrument, int] = {"PHQ-9": 27, "GAD-7": 21, "AUDIT": 40}


class Note(Struct, frozen=True):
    """A clinician's note: on a session, on the patient or on a person. A signed one is never altered."""

    id: str
    form: NoteForm
    by: str
    """Who began it."""
    made_at: datetime
    edited_at: datetime
    edited_by: str
    revision: int = 1
    """Counts the saves, so that one which was made from an older text overwrites nothing."""
    subjective: str = ""
    objective: str = ""
    data: str = ""
    assessment: str = ""
    plan: str = ""
    text: str = ""
    session: str | None = None
    day: date | None = None
    """The session's day. It stays if the session is forgotten."""
    person_id: str | None = None
    person_name: str | None = None
    """With `person_role`, as it was when the note was begun. They find the person if the id has changed."""
    person_role: str | None = None
    addendum_to: str | None = None
    """The id of the signed note that this one adds to."""
    signed_by: str | None = None
    signed_at: datetime | None = None

    @property
    def sections(self) -> dict[str, str]:
        """The texts of its form, in order."""
        return {name: getattr(self, name) for name in SECTIONS[self.form]}


class NoteAlert(Struct, frozen=True):
    """Says that a note quotes turns which were forgotten. It holds none of their words."""

    id: str
    note_id: str
    forgotten_at: datetime
    cause: AlertCause = "forgotten"
    seen_by: str | None = None
    seen_at: datetime | None = None


class Score(Struct, frozen=True):
    """The total of a questionnaire that the patient filled in."""

    id: str
    instrument: Instrument
    total: int
    day: date
    """When it was filled in."""
    by: str
    """Who entered it."""
    made_at: datetime


Entry = Note | NoteAlert | Score
ENTRY_KINDS: tuple[type[Entry], ...] = get_args(Entry)
