"""Questions to the user before a write that is probably a mistake, and their answers.

Every interface asks the same questions. Their words are in data/*/web/import.toml.
"""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, tzinfo
from typing import Literal, get_args

from msgspec import Struct

from graphcore.clinic.translations import words
from graphcore.errors import InputError
from graphcore.model.parse import Language
from graphcore.model.text import fold

Option = Literal["same_person", "allow_future", "new_patient", "versions"]
"""The argument that answers a kind of question in advance."""
Versions = Literal["replace", "keep-both", "keep-stored"]
VERSIONS: tuple[Versions, ...] = get_args(Versions)
YES = "yes"

Answers = Mapping[str, str]
"""By a question's id, or by an option for all its questions: `YES`, or one of `VERSIONS`."""


class Question(Struct, frozen=True):
    """One thing to ask the user before writing."""

    kind: str
    """The key of its text in the table `questions`."""
    option: Option
    values: dict[str, object] = {}
    """The values that fill its text. They never hold a patient's words."""
    file: str | None = None
    place: str = ""
    """Tells apart the questions of one kind in one import."""
    choices: tuple[str, ...] = (YES,)

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.place}"

    def text(self, language: Language = "en", *, with_file: bool = True) -> str:
        text = words(language)["questions"][self.kind].format(**self.values)
        return f"{self.file}: {text}" if self.file and with_file else text

    def label(self, choice: str, language: Language = "en") -> str:
        """What that choice means, as an answer to this question."""
        labels = words(language)["answers"]
        return labels.get(f"{self.kind}_{choice}") or labels[self.option if choice == YES else choice]

    def answer(self, answers: Answers) -> str | None:
        return answers.get(self.id) or answers.get(self.option)


class ConfirmationNeeded(InputError):
    """Nothing was stored, because of `questions`. The message names the arguments that answer them."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = questions
        super().__init__(" ".join(f"{one.text()} {_how_to_answer(one)}" for one in questions))


def given_answers(**options: bool | str | None) -> dict[str, str]:
    """The answers among a call's arguments."""
    if options.get("versions") not in (None, *VERSIONS):
        raise InputError(f"versions must be one of {', '.join(VERSIONS)}.").shown_as("bad_request")
    chosen = {name: YES if value is True else value for name, value in options.items()}
    return {name: value for name, value in chosen.items() if value in (YES, *VERSIONS) and value}


def require_answers(questions: Iterable[Question], answers: Answers) -> None:
    if unanswered := [question for question in questions if question.answer(answers) is None]:
        raise ConfirmationNeeded(unanswered)


def _is_future(day: date, zone: tzinfo | None = None) -> bool:
    """Whether the day is later than today, both in that zone and on this machine."""
    return day > max(date.today(), datetime.now(zone).date())


def future_birth(born: date | None) -> list[Question]:
    """A question if the date of birth is in the future, and otherwise none."""
    return [Question("future_birth", "allow_future", {"day": born})] if born and _is_future(born) else []


def future_session(day: date, zone: tzinfo | None) -> list[Question]:
    return [Question("future_session", "allow_future", {"day": day})] if _is_future(day, zone) else []


def similar_id(patient_id: str, stored: Sequence[str], visible: Sequence[str]) -> list[Question]:
    """A question if a new id differs from a stored one only in case, accents or spaces.

    The other patient is named only if they are `visible` to the user.
    """
    twins = [] if patient_id in stored else [one for one in stored if _loosely(one) == _loosely(patient_id)]
    if not twins:
        return []
    shown = next((one for one in twins if one in visible), None)
    kind = "similar_id" if shown else "similar_hidden_id"
    return [Question(kind, "new_patient", {"name": patient_id, "other": shown})]


def _loosely(patient_id: str) -> list[str]:
    return fold(unicodedata.normalize("NFKC", patient_id).casefold()).split()


def _how_to_answer(question: Question) -> str:
    if question.option == "versions":
        return f"Give versions as one of: {', '.join(question.choices)}."
    return f"If that is meant, set {question.option} to true."
