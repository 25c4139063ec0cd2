"""Applies a clinician's correction to a draft, or undoes one."""

import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from graphcore.book import corrections as book_corrections
from graphcore.clinical.amounts import amounts
from graphcore.clinical.genogram import corrections as genogram_corrections
from graphcore.clinical.goals import goals
from graphcore.errors import InputError, NotFoundError
from graphcore.extract import entity_corrections
from graphcore.extract.entity_corrections import concerns_entities
from graphcore.model.graph import Graph
from graphcore.model.ids import kind_of, turn_of
from graphcore.model.personal import Entity
from graphcore.model.story import Event, Topic
from graphcore.model.time import When
from graphcore.model.truth import BOOK_KINDS, VERDICT_KINDS, Correction
from graphcore.model.validation import LONGEST_TEXT, YEARS, checked_name, shown
from graphcore.pipeline.derive import Edit
from graphcore.pipeline.draft import Draft
from graphcore.pipeline.rederive import derive_again
from graphcore.settings import Settings
from graphcore.story import corrections as story_corrections
from graphcore.story.views import event_view
from graphcore.time.years import interval_label

_UNSTORED: dict[str, Any] = {"id": "", "made_at": None, "quotes": (), "before": ()}
"""The fields that storing fills in."""

END_OF_TIME = datetime(YEARS.stop, 1, 1, tzinfo=UTC)


def correct(
    draft: Draft, correction: Correction, settings: Settings, asked_in: str | None = None
) -> Correction:
    """Check a correction, store it and apply it. `asked_in` is the turn in which the patient asked for it."""
    graph = draft.graph
    if not correction.targets:
        raise InputError("Nothing was chosen. Choose the person, claim, event or theme to correct.").shown_as(
            "nothing_chosen"
        )
    given, correction = correction, story_corrections.with_present_events(graph, correction)
    parts_people = correction.kind == "split" and concerns_entities(correction)
    through = max((turn.said_at for turn in graph.turns.values()), default=None) if parts_people else None
    correction = replace(correction, through=through)
    latest = max(graph.corrections.values(), key=lambda edit: (edit.made_at, edit.id), default=None)
    if latest and replace(latest, **_UNSTORED) == replace(correction, **_UNSTORED):
        # Sent again, because the answer was lost.
        return latest
    confirms_date = correction.kind == "confirm" and story_corrections.concerns_story(correction)
    if correction.kind in BOOK_KINDS:
        book_corrections.check(graph, correction)
    elif correction.kind in VERDICT_KINDS and not confirms_date:
        _check_verdict(graph, correction)
    elif correction.kind == "progress":
        _check_listed(
            correction, {goal.id for goal in goals(graph, END_OF_TIME, 0)}, "goal, homework or plan"
        )
    elif correction.kind == "unplot":
        _check_listed(correction, {amount.id for amount in amounts(graph, END_OF_TIME)}, "point")
    elif correction.kind in ("relative", "tie", "sex"):
        genogram_corrections.check(graph, correction)
    elif concerns_entities(correction):
        entity_corrections.check(graph, correction)
    else:
        story_corrections.check(graph, given)
    sources = (*map(turn_of, (*correction.targets, correction.name or "")), asked_in)
    quotes = tuple(dict.fromkeys(turn_id for turn_id in sources if turn_id in graph.turns and turn_id))
    before = _old_values(graph, correction)
    stored = stamped(replace(correction, quotes=quotes, before=before), graph.corrections.values())
    if stored.kind in BOOK_KINDS:
        draft.put([stored])
    else:
        derive_again(draft, {}, settings, Edit(corrections=[stored]))
    return stored


def stamped(correction: Correction, earlier: Iterable[Correction]) -> Correction:
    """Give a correction its id and time. It overrides the `earlier`, even if another clock is ahead."""
    after = (one.made_at + datetime.resolution for one in earlier if one.made_at)
    return replace(correction, id=f"correction:{uuid.uuid4().hex}", made_at=max([datetime.now(UTC), *after]))


def _old_values(graph: Graph, correction: Correction) -> tuple[str, ...]:
    """What the correction replaces in each target, or nothing if it replaces no value."""
    values = []
    for target in correction.targets:
        match (
            correction.kind,
            graph.entities.get(target) or graph.events.get(target) or graph.topics.get(target),
        ):
            case "rename" | "merge", Entity(name=name) | Topic(name=name):
                values.append(name)
            case "rename" | "merge", Event() as event:
                values.append(event.title)
            case "redate", Event() as event:
                values.append(event_view(graph, event).time)
            case "retheme", Event() as event:
                values.append(graph.topics[event.topic_id].name)
            case "role", Entity(concept=str(concept)):
                values.append(concept)
            case "born", Entity(born=When() as born):
                values.append(interval_label(born))
            case _:
                return ()
    return tuple(values)


def _check_verdict(graph: Graph, correction: Correction) -> None:
    allowed = ("claim", "relation") if correction.kind == "reject" else ("claim",)
    for target in correction.targets:
        if kind_of(target) not in allowed:
            raise InputError(
                f"Only a {' or a '.join(allowed)} can be {correction.kind}ed. Choose one."
            ).shown_as("wrong_target")
        if target not in graph.claims and target not in graph.relations:
            raise NotFoundError(
                f"This patient has no {shown(target)}: it may have been forgotten, or marked as false."
            ).shown_as("gone")


def _check_listed(correction: Correction, ids: set[str], what: str) -> None:
    for target in correction.targets:
        if target not in ids:
            raise NotFoundError(
                f"This patient has no {what} {shown(target)}: it may have been forgotten, or removed."
            ).shown_as("gone")


def undo(draft: Draft, correction_id: str, settings: Settings) -> None:
    if checked_name("A correction's id", correction_id, LONGEST_TEXT) not in draft.graph.corrections:
        raise NotFoundError(
            f"This patient has no correction {shown(correction_id)}: it may have been undone already."
        ).shown_as("undone_already")
    derive_again(draft, {}, settings, Edit(without={correction_id}))
