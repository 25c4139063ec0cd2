"""`add-story`, `edit-story`, `stories` and `photos`: what a carer enters."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import RenderableType

from graphcore.cli.commands.add import flags_shown_on_failure, show_flags, typed_text
from graphcore.cli.options import (
    DEFAULT_STORE,
    AsJson,
    Born,
    Country,
    Language,
    PatientId,
    Store,
    Timezone,
    opened,
    stored_patient,
)
from graphcore.cli.prompts import AllowFuture, NewPatient, agrees, confirmed_patient, warn_if_no_numbers
from graphcore.cli.terminal import counted, entry, joined, listing, note, plain, show, show_result, working
from graphcore.clinic.confirmation import given_answers
from graphcore.clinic.media import read_medium
from graphcore.errors import InputError
from graphcore.patient import Patient
from graphcore.story.stories import PhotoView, Story
from graphcore.story.views import EventView

StoryId = Annotated[str, typer.Argument(metavar="STORY", help="Its id, from `stories`.")]
When = Annotated[str | None, typer.Option(metavar="DATE", help="As 1960, 1960-06, 1960-06-14 or 1960/1963.")]
Theme = Annotated[str | None, typer.Option(help="A theme's name, or a topic's id.")]
Teller = Annotated[str | None, typer.Option(help="The name of the relative or friend who tells it.")]
Relationship = Annotated[
    str | None, typer.Option(help="What the teller is to the patient: daughter, friend…")
]
Calls = Annotated[str | None, typer.Option(help="What the teller calls the patient, such as Mum.")]
Photos = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A photo or a video to add.")]
By = Annotated[str | None, typer.Option(help="Your name.")]


def add_story(
    patient_id: PatientId,
    text: Annotated[str, typer.Argument(help="The story; - reads it from standard input.")],
    when: When = None,
    theme: Theme = None,
    teller: Teller = None,
    relationship: Relationship = None,
    calls: Calls = None,
    photo: Photos = None,
    story_id: Annotated[str | None, typer.Option(help="With an id, adding it again adds nothing.")] = None,
    by: By = None,
    language: Language = None,
    timezone: Timezone = None,
    country: Country = None,
    born: Born = None,
    allow_future: AllowFuture = False,
    new_patient: NewPatient = False,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Enter one memory with its date, theme and photos, and ask if it was told before."""
    text, media = typed_text(text), [read_medium(path) for path in photo or ()]
    answers = given_answers(new_patient=new_patient, allow_future=allow_future)
    with opened(store, create=True) as memory:
        sets_country = country is not None or not memory.clinic.has_patient(patient_id)
        patient = confirmed_patient(
            memory, patient_id, answers, language=language, timezone=timezone, country=country, born=born
        )
        with flags_shown_on_failure(patient, json), working("Reading"):
            story = patient.add_story(
                text,
                when=when,
                theme=theme,
                teller=teller,
                relationship=relationship,
                calls=calls,
                photos=media,
                story_id=story_id,
                by=by,
            )
        _show_saved(story, patient, by, json)
        if sets_country:
            warn_if_no_numbers(memory, patient_id)


def edit_story(
    patient_id: PatientId,
    story_id: StoryId,
    text: Annotated[
        str | None, typer.Argument(help="Its new words; - reads them from standard input.")
    ] = None,
    when: When = None,
    theme: Theme = None,
    teller: Teller = None,
    relationship: Relationship = None,
    calls: Calls = None,
    by: By = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Change a story. It keeps all that is not given here, and "" clears an option."""
    with stored_patient(store, patient_id) as patient:
        with working("Reading"):
            story = patient.edit_story(
                story_id,
                None if text is None else typed_text(text),
                when=when,
                theme=theme,
                teller=teller,
                relationship=relationship,
                calls=calls,
                by=by,
            )
        _show_saved(story, patient, by, json)


def stories(patient_id: PatientId, store: Store = DEFAULT_STORE, json: AsJson = False) -> None:
    """The entered stories, with the ids that `edit-story` and `photos` take."""
    with stored_patient(store, patient_id) as patient:
        found = patient.stories()
    show_result(found, json, lambda all_: listing(list(map(_story, all_)), empty="No stories yet."))


def photos(
    patient_id: PatientId,
    story_id: StoryId,
    add: Photos = None,
    caption: Annotated[
        list[str] | None, typer.Option(metavar="N=TEXT", help="Caption photo number N.")
    ] = None,
    order: Annotated[
        str | None, typer.Option(metavar="3,1,2", help="The photos' numbers, in a new order.")
    ] = None,
    remove: Annotated[list[int] | None, typer.Option(metavar="N", help="Remove photo number N.")] = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """List, add, caption, reorder or remove a story's photos. Numbers are those listed before the change."""
    media = [read_medium(path) for path in add or ()]
    with stored_patient(store, patient_id) as patient:
        story, album = patient.story(story_id), patient.album
        parts = (one.partition("=") for one in caption or ())
        captions = [(_numbered(story, number if sign else ""), text) for number, sign, text in parts]
        ordered = [_numbered(story, number) for number in order.split(",")] if order else []
        removed = dict.fromkeys(_numbered(story, str(number)) for number in remove or ())
        album.reorder(ordered)
        for photo, text in captions:
            album.set_caption(*photo, text)
        for photo in removed:
            album.remove(*photo)
        for data in media:
            album.add(story.turn_id, data)
        found = patient.story(story_id).photos
    show_result(found, json, lambda all_: listing(_photos(all_), empty="No photos yet."))


def _numbered(story: Story, number: str) -> tuple[str, str]:
    """The turn's id and the name of the story's photo with that number, counted from 1."""
    if not (number.strip().isdecimal() and 1 <= int(number) <= len(story.photos)):
        raise InputError(
            f"Give a photo by its number in the list. This story has {counted(len(story.photos), 'photo')}."
        )
    photo = story.photos[int(number) - 1]
    return photo.turn_id, photo.name


def _show_saved(story: Story, patient: Patient, by: str | None, json: bool) -> None:
    show_result(story, json, _story)
    flags = [flag for flag in patient.flags() if flag.turn_id == story.turn_id and not flag.acknowledged_at]
    if json:
        if flags:
            note(plain("This story raised a risk flag: see `lifeweave flags`.", "bold red"))
        return
    show_flags(flags, patient)
    if story.event and story.date_doubt:
        advice = f"Mend it with `edit-story --when`, or keep it with `correct`: confirm {story.event.id}"
        show(entry(plain(story.date_doubt, "yellow"), plain(advice, "dim")))
    if story.event:
        _ask_about_similar(story.event.id, story.similar, patient, by)


def _ask_about_similar(event_id: str, similar: Sequence[EventView], patient: Patient, by: str | None) -> None:
    for other in similar:
        ids = [other.id, event_id]
        show(entry(plain("It may have been told before:", "yellow"), plain(other.label)))
        if not sys.stdin.isatty():
            show(plain(f"Answer with `correct`: merge or split {' '.join(ids)}", "dim"))
        elif (is_same := agrees("Is it the same event?")) is not None:
            patient.correct({"kind": "merge" if is_same else "split", "targets": ids, "by": by})
            if is_same:
                return


def _story(story: Story) -> RenderableType:
    teller = ", ".join(filter(None, (story.teller, story.relationship)))
    head = joined(
        plain(story.event.time if story.event else "?", "bold"),
        story.theme,
        teller and f"told by {teller}",
        story.id,
    )
    return entry(head, plain(story.text), *_photos(story.photos))


def _photos(found: list[PhotoView]) -> list[RenderableType]:
    return [joined(f"{number}. {one.name}", one.caption, style="dim") for number, one in enumerate(found, 1)]
