"""Commands for change over time: `progress`, `goals` and `score`."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Annotated

import typer
from rich.console import RenderableType

from graphcore.cli import render
from graphcore.cli.options import (
    DEFAULT_STORE,
    AsJson,
    Now,
    PatientId,
    Store,
    WithIds,
    day_option,
    stored_patient,
)
from graphcore.cli.terminal import entry, joined, listing, plain, show, show_result
from graphcore.clinic.translations import words
from graphcore.clinical.goals import Goal
from graphcore.clinical.progress import Point, Progress
from graphcore.clinical.questionnaires import band_of
from graphcore.errors import InputError
from graphcore.model.entries import Score
from graphcore.model.parse import Language

Shown = Annotated[Language, typer.Option("--language", help="The language of the labels.")]
STATE_STYLES = {"set": "yellow", "done": "green", "dropped": "dim"}


def progress(
    patient_id: PatientId,
    since: Annotated[date | None, day_option("--since", "Only from this day on.")] = None,
    language: Shown = "en",
    ids: WithIds = False,
    now: Now = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Scores and told amounts over time, with changes of medicine and life events."""
    with stored_patient(store, patient_id) as patient:
        found = patient.progress(now=now, since=since, language=language)
    show_result(
        found,
        json,
        lambda one: listing(list(_series(one, language, ids)), empty=words(language)["progress"]["nothing"]),
    )


def _series(found: Progress, language: Language, ids: bool) -> Iterator[RenderableType]:
    texts = words(language)

    def line(point: Point) -> RenderableType:
        source = (
            render.quoted(point.quote)
            if point.quote
            else plain(texts["progress"]["entered_by"].format(name=point.by), "dim")
        )
        head = joined(str(point.day), plain(point.text, "bold"), point.band and texts["bands"][point.band])
        return entry(head, source, plain(point.id, "dim") if ids else None)

    for series in found.series:
        yield entry(plain(series.title, "bold"), *map(line, series.points))
    if found.marks:
        marks = (joined(one.time, texts["mark_kinds"][one.kind], one.text) for one in found.marks)
        yield entry(plain(texts["progress"]["marks"], "bold"), *marks)


def goals(
    patient_id: PatientId,
    language: Shown = "en",
    ids: WithIds = False,
    now: Now = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Goals, homework and plans, each as set, done or dropped."""
    with stored_patient(store, patient_id) as patient:
        show_result(patient.goals(now=now), json, lambda found: _goals(found, language, ids))


def _goals(found: Sequence[Goal], language: Language, ids: bool) -> RenderableType:
    texts = words(language)
    entries = [
        entry(
            joined(
                plain(texts["goal_states"][goal.state], STATE_STYLES[goal.state]),
                texts["goal_kinds"][goal.kind],
                plain(goal.text, "bold"),
                texts["progress"]["due"].format(day=goal.due) if goal.due else None,
                texts["progress"]["set_by"].format(name=goal.entered.by or texts["roles"]["clinician"])
                if goal.entered
                else None,
                texts["edit"]["not_raised"] if goal.do_not_raise else None,
            ),
            *(render.quoted(one) for one in (goal.quote, goal.agreed, goal.outcome) if one),
            plain(goal.id, "dim") if ids else None,
        )
        for goal in found
    ]
    return listing(entries, empty=texts["progress"]["no_goals"])


def score(
    patient_id: PatientId,
    which: Annotated[
        str,
        typer.Argument(
            metavar="QUESTIONNAIRE", help="PHQ-9, GAD-7 or AUDIT. To correct or remove a score, its id."
        ),
    ],
    total: Annotated[int | None, typer.Argument(help="The total.")] = None,
    day: Annotated[date | None, day_option("--day", "When it was filled in. By default today.")] = None,
    by: Annotated[str, typer.Option(help="Your name.")] = "",
    remove: Annotated[bool, typer.Option("--remove", help="Remove the score with that id.")] = False,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Enter a questionnaire's total, or correct one. `progress --ids` lists them."""
    is_stored = which.startswith("score:")
    if remove and (not is_stored or total is not None or day):
        raise InputError("--remove takes only a score's id, which `progress --ids` shows.")
    if not remove and not by.strip():
        raise InputError("Say who enters the score, with --by NAME.")
    with stored_patient(store, patient_id) as patient:
        if remove:
            patient.remove_score(which)
            return show(plain("Removed."))
        if is_stored:
            made = patient.correct_score(which, total=total, day=day, by=by)
        elif total is None:
            raise InputError("Give the total after the questionnaire's name.")
        else:
            made = patient.add_score(which, total, day=day, by=by)
    return show_result(made, json, _score)


def _score(made: Score) -> RenderableType:
    band = words("en")["bands"][band_of(made.instrument, made.total)]
    return joined(f"{made.instrument} {made.total}", band, str(made.day), plain(made.id, "dim"))
