"""Stores an entered story together with its date and theme, or an edit of one."""

import re
import uuid
from calendar import monthrange
from collections.abc import Iterator, Mapping
from datetime import date, datetime

from msgspec import Struct
from msgspec.structs import replace

from graphcore.clinic.translations import Problem
from graphcore.clinical.note_quotes import quoted_words
from graphcore.errors import InputError
from graphcore.extract.entity_corrections import retargeted
from graphcore.extract.lexicon.people import converses, role_named
from graphcore.extract.tellers import needs_gender, patient_gender
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.ids import derived_id, turn_of
from graphcore.model.parse import Parse
from graphcore.model.text import fold
from graphcore.model.truth import Correction, Turn
from graphcore.model.validation import LONGEST_NAME, LONGEST_TEXT, check_years, checked_name, checked_text
from graphcore.pipeline.corrections import stamped
from graphcore.pipeline.derive import Edit
from graphcore.pipeline.draft import Draft
from graphcore.pipeline.flagging import without_forgotten_questions
from graphcore.pipeline.forgetting import marks_of, verdicts_that_stay
from graphcore.pipeline.ingest import Batch
from graphcore.pipeline.new_versions import flag_on, moved_correction
from graphcore.pipeline.notebook import alert_if_replaced
from graphcore.pipeline.rederive import outdate
from graphcore.settings import Settings
from graphcore.story.corrections import check_theme
from graphcore.story.stories import story_turns

Days = tuple[date, date]
GivenTime = int | str | date | Days
"""A year, a day, the first and last possible day, or text such as "1960-06" and "1960/1963"."""

_DATE = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?")
_TWO_YEARS = re.compile(r"(\d{4})[-–](\d{4})")


class StoryFields(Struct, frozen=True):
    """What a caller gives for a story. None leaves a field as it is, and "" clears it."""

    text: str | None = None
    when: GivenTime | None = None
    theme: str | None = None
    teller: str | None = None
    relationship: str | None = None
    calls: str | None = None
    by: str | None = None


def with_fields(graph: Graph, turn: Turn, given: StoryFields) -> Turn:
    """The turn with the given words and teller. A known teller need give only a name."""
    text = turn.text if given.text is None else checked_name("The story", given.text, LONGEST_TEXT)
    speaker = _changed("The teller's name", turn.speaker, given.teller)
    known = turn
    if given.teller is not None and speaker != turn.speaker:
        earlier = (one for one in reversed(story_turns(graph)) if one.speaker and one.role == "companion")
        nobody = replace(turn, role="patient", relationship=None, calls=None)
        known = next((one for one in earlier if fold(one.speaker or "") == fold(speaker or "")), nobody)
    relationship = _role(_changed("The teller's relationship", known.relationship, given.relationship))
    calls = _changed("What the teller calls them", known.calls, given.calls)
    if (speaker, relationship, calls) == (turn.speaker, turn.relationship, turn.calls):
        return replace(turn, text=text)
    is_in_doubt = relationship and needs_gender(relationship) and not calls
    if is_in_doubt and not patient_gender(graph, None, graph.profile.language or "en"):
        raise Problem("calls_needed", field="calls")
    return replace(
        turn,
        text=text,
        role="companion" if speaker or relationship or calls else "patient",
        speaker=speaker,
        relationship=relationship,
        calls=calls,
    )


def new_version(turn: Turn, edited: Turn) -> Turn:
    """The turn that takes the place of an edited one. It has a new id, as a turn's words never change."""
    if edited == turn:
        return turn
    return replace(edited, id=uuid.uuid4().hex, story_id=turn.story_id or turn.id)


def save_story(
    draft: Draft,
    turn: Turn,
    replaces: Turn | None,
    given: StoryFields,
    parses: Mapping[str, Parse],
    settings: Settings,
) -> None:
    """Put a story's turn in the draft with its date and theme, and consolidate."""
    graph = draft.graph
    details = list(_details(graph, turn, given))
    quoted = quoted_words(graph, [replaces.id]) if replaces else {}
    corrections, without = dict(graph.corrections), set()
    if replaces and replaces.id != turn.id:
        corrections |= {one.id: one for one in _hand_over(draft, replaces, turn)}
        without.add(replaces.id)
    for kind in [kind for kind, value in (("redate", given.when), ("retheme", given.theme)) if value == ""]:
        for edit in [one for one in corrections.values() if one.kind == kind]:
            if others := [target for target in edit.targets if turn_of(target) != turn.id]:
                corrections[edit.id] = retargeted(edit, others)
            else:
                without.add(edit.id)
    for detail in details:
        if replaces:
            detail = moved_correction(detail, {replaces.id: (replaces.text, turn)}) or detail
        if not _holds_already(detail, corrections):
            detail = stamped(detail, corrections.values())
            corrections[detail.id] = detail
    batch = Batch(draft, parses, settings, consolidate=True, live=True)
    batch.add([turn])
    batch.finish(Edit([one for one in corrections.values() if one != graph.corrections.get(one.id)], without))
    if draft.failure and replaces:
        raise draft.failure
    draft.put(without_forgotten_questions(draft.graph))
    alert_if_replaced(draft, quoted, [turn.id])


def _details(graph: Graph, turn: Turn, given: StoryFields) -> Iterator[Correction]:
    """The corrections that give the story its date and its theme."""
    target, by = derived_id("event", turn.id, 0), given.by and checked_name("The author's name", given.by)
    if given.when not in (None, ""):
        first, last = days_of(given.when)
        yield retargeted(Correction("redate", first=first, last=last, by=by), [target])
    if theme := checked_text("The theme", given.theme or "").strip():
        check_theme(graph, theme)
        yield retargeted(Correction("retheme", name=theme, by=by), [target])


def _holds_already(detail: Correction, corrections: Mapping[str, Correction]) -> bool:
    """Whether the story's latest correction of this kind says the same, as when a form is sent twice."""
    story_id = turn_of(detail.targets[0])
    own = (one for one in corrections.values() if one.kind == detail.kind)
    own = (one for one in own if story_id in map(turn_of, one.targets))
    latest = max(own, key=lambda one: (one.made_at, one.id), default=None)
    return latest is not None and (latest.name, latest.first, latest.last) == (
        detail.name,
        detail.first,
        detail.last,
    )


def _hand_over(draft: Draft, old: Turn, new: Turn) -> list[Correction]:
    """Give a story's photos, flags and replies to its new version, and return its moved corrections."""
    graph = draft.graph
    flags = graph.index(ByTurn).flags(old.id)
    if any(flag.words not in new.text and not flag.acknowledged_at for flag in flags):
        raise Problem("edits_open_flag", 409)
    draft.put([flag_on(flag, new) for flag in flags if flag.words in new.text])
    replies = [turn for turn in graph.turns.values() if old.id in turn.quotes]
    draft.put(
        [replace(one, quotes=tuple(new.id if q == old.id else q for q in one.quotes)) for one in replies]
    )
    # The mark keeps an older export from bringing the old words back as a second story.
    draft.put(list(marks_of(graph, {old.id})))
    draft.invalidate_indexes()
    draft.forgotten.add(old.id)
    draft.new_versions[old.id] = new.id
    outdate(draft, old.said_at)
    moved = (moved_correction(one, {old.id: (old.text, new)}) for one in graph.corrections.values())
    # The old values may repeat the replaced words.
    return [replace(one, before=()) for one in (*verdicts_that_stay(graph, {old.id}), *filter(None, moved))]


def days_of(when: object) -> Days:
    """The first and last possible day of a `GivenTime`."""
    match when:
        case datetime():
            days = when.date(), when.date()
        case date():
            days = when, when
        case (date() as first, date() as last):
            days = days_of(first)[0], days_of(last)[1]
        case int() | str():
            start, _, end = _TWO_YEARS.sub(r"\1/\2", str(when)).partition("/")
            days = _days_written(start)[0], _days_written(end or start)[1]
        case _:
            raise _bad_date()
    check_years(*days)
    if days[0] > days[1]:
        raise InputError("The first day is after the last day. Check both dates.").shown_as("days_swapped")
    return days


def _days_written(text: str) -> Days:
    if not (found := _DATE.fullmatch(text.strip())):
        raise _bad_date()
    year, month, day = found.groups()
    try:
        first, last_month = date(int(year), int(month or 1), int(day or 1)), int(month or 12)
    except ValueError:
        raise _bad_date() from None
    return first, date(first.year, last_month, int(day or monthrange(first.year, last_month)[1]))


def _bad_date() -> InputError:
    return InputError(
        "That date cannot be read. Write it as 1960, 1960-06, 1960-06-14 or 1960/1963."
    ).shown_as("bad_date")


def _changed(what: str, old: str | None, new: str | None) -> str | None:
    return old if new is None else checked_text(what, new, LONGEST_NAME).strip() or None


def _role(word: str | None) -> str | None:
    """The concept that a relationship names, in any of the languages."""
    role = role_named(word) if word else None
    if word and role is None:
        raise InputError(
            f"That relationship is not known. Use a word such as {', '.join(converses())}."
        ).shown_as("bad_request")
    return role.concept if role else None
