"""Questions and warnings on the terminal, before or after a write that may be a mistake.

With no terminal to ask on, an error names the option that answers the question.
"""

import sys
from collections.abc import Callable, Iterable
from datetime import date
from typing import Annotated

import typer

from graphcore.cli.terminal import note, plain
from graphcore.clinic.confirmation import YES, Answers, Question, future_birth, similar_id
from graphcore.errors import InputError
from graphcore.memory import Memory
from graphcore.model.truth import Profile
from graphcore.patient import Patient
from graphcore.safety.helplines import missing_numbers_warning

NewPatient = Annotated[
    bool, typer.Option("--new-patient", metavar="", help="Add the patient, though a similar id exists.")
]
AllowFuture = Annotated[bool, typer.Option("--allow-future", metavar="", help="Accept a date in the future.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", metavar="", help="Do not ask.")]


def confirmed(
    questions: Iterable[Question], answers: Answers, explain: Callable[[Question], None] = lambda _: None
) -> Answers:
    """Ask the questions that have no answer yet, and return all the answers.

    `explain` is called before each one, to show what it is about.
    """
    unanswered = [question for question in questions if question.answer(answers) is None]
    if unanswered and not sys.stdin.isatty():
        told = (f"{question.text()} {how_to_answer(question)}" for question in unanswered)
        raise InputError(f"{' '.join(told)} Nothing was stored.")
    given = dict(answers)
    for question in unanswered:
        note(plain(question.text(), "yellow"))
        explain(question)
        given[question.id] = _typed_answer(question)
    return given


def confirmed_patient(
    memory: Memory,
    patient_id: str,
    answers: Answers,
    *,
    language: str | None,
    timezone: str | None,
    country: str | None,
    born: date | None,
) -> Patient:
    """The patient to write to, after asking about a look-alike id or a date of birth in the future."""
    confirmed(questions_about(memory, patient_id, born), answers)
    return memory.patient(
        patient_id, language=language, timezone=timezone, country=country, born=born, allow_future=True
    )


def questions_about(memory: Memory, patient_id: str, born: date | None) -> list[Question]:
    """The questions about a new patient. A similar id is named, since this user can list all patients."""
    stored = [] if memory.clinic.has_patient(patient_id) else memory.patients()
    return [*similar_id(patient_id, stored, visible=stored), *future_birth(born)]


def how_to_answer(question: Question) -> str:
    if question.choices == (YES,):
        return f"If that is meant, give --{question.option.replace('_', '-')}."
    ways = (f"--{choice} ({question.label(choice).lower()})" for choice in question.choices)
    return f"Give {' or '.join(ways)}."


def _typed_answer(question: Question) -> str:
    if question.choices == (YES,):
        prompt, choices = "Go on all the same? [y/N] ", {"y": YES, "yes": YES}
    else:
        choices = {str(number): choice for number, choice in enumerate(question.choices, start=1)}
        for number, choice in choices.items():
            note(f"  {number}. {question.label(choice)}")
        prompt = "Type a number, or press Enter to stop: "
    print(prompt, end="", file=sys.stderr, flush=True)
    if answer := choices.get(sys.stdin.readline().strip().lower()):
        return answer
    raise InputError("Nothing was stored.")


def confirm(question: str) -> None:
    """Ask before deleting something, and raise `InputError` unless the answer is yes."""
    print(plain(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError(
            "Nothing was erased. To go ahead, run the command again and answer y, or give --yes."
        )


def agrees(question: str) -> bool | None:
    """Ask for a yes or a no. None if the user only presses Enter."""
    print(plain(f"{question} [y/n, or Enter to decide later] "), end="", file=sys.stderr, flush=True)
    return {"y": True, "yes": True, "n": False, "no": False}.get(sys.stdin.readline().strip().lower())


def warn_if_no_numbers(memory: Memory, patient_id: str) -> None:
    if memory.clinic.has_patient(patient_id):
        country = memory.patient(patient_id).view(lambda graph: graph.profile.country, [Profile])
        if warning := missing_numbers_warning(country, memory.settings.safety.helplines):
            note(plain(f"Warning: {warning}", "yellow"))
