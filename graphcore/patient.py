"""`Patient`: the public calls on one patient's memory. Reads take a snapshot, and writes go to `Writer`.

The stages and their models are imported only by the calls that run them, so that plain reads start quickly.
"""

import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from datetime import date, datetime
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, get_args

from msgspec.structs import replace

from graphcore.book.about_me import AboutMe, about_me
from graphcore.book.choices import arranging
from graphcore.book.contents import Manuscript
from graphcore.book.next_questions import NextQuestion, next_questions
from graphcore.book.records import Arrangement, Book, HeldBack
from graphcore.clinic.album import Album, Photo
from graphcore.clinic.confirmation import Versions, given_answers
from graphcore.clinic.media import checked_medium
from graphcore.clinic.media_library import MediaLibrary
from graphcore.clinic.translations import Problem
from graphcore.clinical.brief import Brief, brief
from graphcore.clinical.face_sheet import FaceSheet, face_sheet
from graphcore.clinical.goals import Goal, goals
from graphcore.clinical.note_draft import DraftForm, NoteDraft, draft_note
from graphcore.clinical.progress import Progress, progress
from graphcore.clinical.review import ReviewItem, review
from graphcore.clinical.sessions import Session, latest_session, sessions, turns_of
from graphcore.errors import InputError, ModelError, NotFoundError, StoreError
from graphcore.model.clinic import Consent
from graphcore.model.entries import Note, Score
from graphcore.model.graph import KINDS, Bookkeeping, Graph, Record
from graphcore.model.parse import Language
from graphcore.model.personal import Entity, Relation, Unit
from graphcore.model.recall import Passage
from graphcore.model.story import Event
from graphcore.model.truth import Correction, Flag, Profile, Turn, gravest_first
from graphcore.model.validation import checked_count, moment, shaped, shown, stated_profile
from graphcore.pipeline import scores
from graphcore.pipeline.cache import PatientCache
from graphcore.pipeline.export import export, read_export, restored_consents
from graphcore.pipeline.notebook import Notebook
from graphcore.pipeline.retention import Expiry
from graphcore.pipeline.rules_version import rules_version
from graphcore.search import decay, views
from graphcore.search.results import Answer, Hit
from graphcore.settings import Settings
from graphcore.store.interface import ClinicStore
from graphcore.story import views as story_tree
from graphcore.story.mending import has_old_stories
from graphcore.story.photos import photos_by_event
from graphcore.story.stories import Story, stored_story, story_turns, story_views

if TYPE_CHECKING:
    from graphcore.clinical.genogram.records import Genogram
    from graphcore.pipeline.importing.plan import Imported, Plan, Request
    from graphcore.pipeline.queries import Queries
    from graphcore.pipeline.replying import Reply
    from graphcore.pipeline.stories import GivenTime
    from graphcore.pipeline.writer import Writer

CONTEXT_HITS = 30

_PERSONAL = (Turn, Entity, Relation)
_UNSEARCHED = tuple(set(KINDS) - {Passage, *get_args(Bookkeeping)})
_STORY = tuple(set(_UNSEARCHED) - {Unit, Relation})

Now = datetime | None
"""Every read takes `now`, so that callers can treat them alike. Those that do not depend on it ignore it."""
Result = TypeVar("Result")


class Patient:
    """One patient's memory, from `Memory.patient`. A write is durable on return, and whole or not at all."""

    def __init__(
        self,
        patient_id: str,
        stated: Mapping[str, Any],
        cache: PatientCache,
        clinic: ClinicStore,
        media: MediaLibrary,
        settings: Settings,
    ) -> None:
        self.id = patient_id
        self.album = Album(media, patient_id, partial(_has_turn, cache, patient_id))
        self.notes = Notebook(self.view, lambda change: self._writer(stating=False).enter(change))
        self._hides_notes = False
        self._stated = stated
        self._cache = cache
        self._clinic = clinic
        self._settings = settings

    def add(
        self,
        text: str,
        *,
        said_at: datetime | None = None,
        turn_id: str | None = None,
        session: str | None = None,
        speaker: str | None = None,
        role: str = "patient",
    ) -> views.Added:
        """Store, screen and read one turn. The same id and text again changes nothing.

        The turn is live, so its flags are never marked as past: an old `said_at` may be a wrong clock's.
        """
        given = {"said_at": said_at, "turn_id": turn_id, "session": session, "speaker": speaker, "role": role}
        return self._writer().add([{"text": text, **given}], consolidate=False, live=True)[0]

    def add_many(self, turns: Iterable[Mapping[str, Any]], *, consolidate: bool = False) -> list[views.Added]:
        """`add` for each dict of its arguments, in one commit. With `consolidate`, consolidate in it too."""
        if isinstance(turns, str | Mapping) or not isinstance(turns, Iterable):
            raise InputError("add_many takes dicts of the arguments of add, one for each turn.").shown_as(
                "wrong_shape"
            )
        return self._writer().add(turns, consolidate=consolidate)

    def add_story(
        self,
        text: str,
        *,
        when: "GivenTime | None" = None,
        theme: str | None = None,
        teller: str | None = None,
        relationship: str | None = None,
        calls: str | None = None,
        photos: Iterable[bytes] = (),
        story_id: str | None = None,
        by: str | None = None,
    ) -> Story:
        """Enter a story, which becomes one event with all its words. The same id and text again adds nothing.

        `theme` is a name or a topic's id. If someone else tells it, `teller` is their name, `relationship`
        what they are to the patient ("daughter"), and `calls` what they call the patient ("Mum").
        """
        from graphcore.pipeline.stories import StoryFields

        media = [
            checked_medium(f"Photo {n}", shaped("A photo", one, bytes)) for n, one in enumerate(photos, 1)
        ]
        story_id = uuid.uuid4().hex if story_id is None else story_id

        def add_photos(turn_id: str) -> None:
            for data in media:
                self.album.add(turn_id, data)

        given = StoryFields(text, when, theme, teller, relationship, calls, by)
        self._writer().add_story(story_id, given, add_photos)
        return self.story(story_id)

    def edit_story(
        self,
        story_id: str,
        text: str | None = None,
        *,
        when: "GivenTime | None" = None,
        theme: str | None = None,
        teller: str | None = None,
        relationship: str | None = None,
        calls: str | None = None,
        by: str | None = None,
    ) -> Story:
        """Change a story. It keeps its photos, its joins and whatever is None here; "" clears a field."""
        from graphcore.pipeline.stories import StoryFields

        given = StoryFields(text, when, theme, teller, relationship, calls, by)
        return self.story(self._writer().edit_story(story_id, given))

    def story(self, story_id: str) -> Story:
        """One entered story, with the earlier events that it may retell."""

        def read(graph: Graph) -> Story:
            (found,) = story_views(graph, [stored_story(graph, story_id)], self.album.photos())
            similar = story_tree.likeliest_earlier(graph, found.event.id) if found.event else []
            return replace(found, similar=[story_tree.event_view(graph, one) for one in similar])

        return self.view(read)

    def stories(self, *, now: Now = None) -> list[Story]:
        """The entered stories, in the order entered."""
        return self.view(lambda graph: story_views(graph, story_turns(graph), self.album.photos()), _STORY)

    def photos(self, event_id: str | None = None) -> list[Photo]:
        """The photos and videos of one event, or all of them, in their order. `album` changes them."""

        def read(graph: Graph) -> list[Photo]:
            if event_id is None:
                return [photo for photo in self.album.photos() if photo.turn_id in graph.turns]
            if event_id not in graph.events:
                raise NotFoundError(f"This patient has no event {shown(event_id)}.").shown_as("gone")
            return photos_by_event(graph, self.album.photos()).get(event_id, [])

        return self.view(read, _STORY)

    def restore(
        self,
        exported: Mapping[str, Any],
        *,
        same_person: bool = False,
        versions: Versions | None = None,
        bring_back: bool = False,
        allow_future: bool = False,
    ) -> "Imported":
        """Import what `export` gave. Stored turns are kept, and forgotten ones are left out.

        It raises `ConfirmationNeeded` for another patient's export, unless they are the `same_person`,
        and for another version of a stored session, unless `versions` says which to keep.
        """
        from graphcore.pipeline.importing.plan import Request

        answers = given_answers(same_person=same_person, versions=versions, allow_future=allow_future)
        return self.import_files(Request([(None, read_export(exported))], answers, bring_back is True))

    def plan_import(self, request: "Request") -> "Plan":
        """What `import_files` would do and ask. It changes nothing."""
        return self._writer().plan_import(request)

    def import_files(
        self, request: "Request", track: Callable[[Sequence[Turn]], Iterator[Turn]] = iter
    ) -> "Imported":
        """Store files that were read, in one commit. `track` is given the new turns, to show progress."""
        if self._hides_notes and request.export and request.export.notes:
            raise Problem("no_notes", 403)
        plan, imported = self._writer().import_files(request, track)
        steps = plan.export.consents if plan.export else []
        consents = restored_consents(self.id, steps, self._clinic.records(Consent, self.id))
        for consent in consents:
            self._clinic.put_record(consent)
        # Another process may have forgotten a turn, or erased the patient, since they were restored.
        for medium in plan.export.media if plan.export else ():
            if turn_id := plan.stored_as.get(medium.turn_id):
                with suppress(NotFoundError):
                    self.album.add(turn_id, medium.data, medium.caption, medium.offset)
        try:
            self.view(lambda graph: None, [])
        except NotFoundError:
            for consent in consents:
                self._clinic.remove_record(Consent, consent.id)
            raise
        return imported

    def save(self) -> bool:
        """Store the language, zone, country and date of birth with no turn. True if that made the patient."""
        return self._writer().save()

    def reply(self, turn_id: str, *, now: Now = None) -> "Reply":
        """Compose and store the agent's reply to a stored turn. Asking again gives the same reply."""
        return self._writer().reply(turn_id, now)

    def consolidate(self) -> None:
        """Read all turns again in their order, and settle the events, topics and timeline."""
        self._writer().consolidate(reparse=False)

    def rebuild(self) -> None:
        """`consolidate`, after parsing again what was read by another model or in another language."""
        self._writer().consolidate(reparse=True)

    def forget(self, turn_id: str, *more: str) -> list[Note]:
        """Remove the turn, all derived from it, and the agent's turns and corrections that quote it.

        Clinicians' notes stay as they are. Those that quote the turn are returned, and each gets an alert.
        """
        quoting = self._writer().forget([turn_id, *more])
        return [] if self._hides_notes else quoting

    def forget_session(self, session: str) -> int:
        """Forget a whole session, as after importing the wrong file. Return how many turns it had."""
        turn_ids = [turn.id for turn in self.session(session)]
        self.forget(*turn_ids)
        return len(turn_ids)

    def expire(self, before: datetime) -> Expiry:
        """Forget the turns, notes and scores from before that time, but no session with an open flag."""
        return self._writer().expire(shaped("The time", before, datetime))

    def erase(self) -> None:
        """Remove the patient for good. If their photos cannot be deleted from here, nothing is removed."""
        attachments = self.album.prepare_deletion()
        try:
            self._cache.patient(self.id).erase()
        finally:
            self.album.finish_deletion(attachments)

    def correct(self, correction: Correction | Mapping[str, Any]) -> Correction:
        """Apply a clinician's edit, and return it with the id that `undo` takes."""
        return self._writer().correct(correction)

    def undo(self, correction_id: str) -> None:
        """Take back a correction."""
        self._writer().undo(correction_id)

    def acknowledge(self, flag_id: str, *, by: str, false_alarm: bool = False) -> Flag:
        """Close a flag. After a false alarm, replies, context and the book may use its words again."""
        return self._writer().acknowledge(flag_id, by, false_alarm=shaped("false_alarm", false_alarm, bool))

    def view(self, read: Callable[[Graph], Result], kinds: Collection[type[Record]] = KINDS) -> Result:
        """Call `read` with a snapshot of the graph that has at least those kinds of record.

        Other calls go on meanwhile. `read` must not change the graph, or keep it after returning.
        """
        cached, shown = self._cache.patient(self.id), Graph.without_notes if self._hides_notes else _whole
        with cached.snapshot(kinds) as snapshot:
            is_unmended = Event in kinds and has_old_stories(snapshot.graph)
            if not (is_unmended or (Flag in kinds and _may_hide_flags(snapshot.graph))):
                return read(shown(snapshot.graph))
        self._writer(stating=False).upgrade_flags()
        if is_unmended:
            with suppress(ModelError, StoreError):  # What is stored can still be shown.
                self._writer(stating=False).consolidate(reparse=False)
        with cached.snapshot(kinds) as snapshot:
            return read(shown(snapshot.graph))

    def recent(self, k: int = 5, *, now: Now = None) -> list[views.RelationView]:
        """The facts that weigh most after decay, each as it was last said."""

        def read(graph: Graph) -> list[views.RelationView]:
            facts = decay.recent(graph, checked_count(k), moment(now, graph.profile), self._settings.decay)
            return [views.relation_view(graph, fact.relation, fact.weight) for fact in facts]

        return self.view(read, _PERSONAL)

    def relations(self, *, now: Now = None) -> list[views.RelationView]:
        """The whole personal graph, in order."""
        settings = self._settings.decay
        return self.view(
            lambda graph: views.relations(graph, moment(now, graph.profile), settings), _PERSONAL
        )

    def people(self, *, now: Now = None) -> list[views.Person]:
        return self.view(views.people, _PERSONAL)

    def search(self, query: str, k: int = 10, *, now: Now = None, **filters: Any) -> list[Hit]:
        """The best turns. The filters are `person`, `since`, `until`, `status`, `topic` and `roles`."""
        return self.view(lambda graph: self._queries(graph, now).search(query, k, filters))

    def answer(self, question: str, *, now: Now = None, **filters: Any) -> Answer | None:
        """Answer in a few words, with quotes. None if unsure. It takes the filters of `search`."""
        return self.view(lambda graph: self._queries(graph, now).answer(question, filters))

    def rank(self, candidates: Sequence[str], *, now: Now = None) -> list[float]:
        """One score for each candidate reply or ending: higher is better."""
        return self.view(lambda graph: self._queries(graph, now).rank(candidates))

    def context(self, query: str | None = None, *, now: Now = None) -> str:
        """A short text with sources, from the patient's own words, for an agent's prompt."""
        from graphcore.search.context import context

        def read(graph: Graph) -> str:
            hits = self._queries(graph, now).search(query, CONTEXT_HITS, {}) if query else None
            return context(
                graph, hits, moment(now, graph.profile), self._settings.recall, self._settings.decay
            )

        return self.view(read)

    def brief(self, *, now: Now = None) -> Brief:
        """What to read before a session: open flags, changes, the main things said, and what to follow up."""
        with suppress(ModelError, StoreError):  # The flags must be shown whatever fails.
            self._read_again_if_outdated()
        settings = self._settings.recall
        return self.view(lambda graph: brief(graph, moment(now, graph.profile), settings), _UNSEARCHED)

    def face_sheet(self, *, now: Now = None) -> FaceSheet:
        """Standing facts such as home, work and medicines, each with its words and its history."""
        self._read_again_if_outdated()
        return self.view(lambda graph: face_sheet(graph, moment(now, graph.profile)), _UNSEARCHED)

    def goals(self, *, now: Now = None) -> list[Goal]:
        """Goals, homework and plans, each as set, done or dropped, with the words that say so."""
        self._read_again_if_outdated()
        return self.view(lambda graph: goals(graph, moment(now, graph.profile)), _UNSEARCHED)

    def genogram(self, *, now: Now = None, language: str | None = None, plain: bool = False) -> "Genogram":
        """The family as data, whose `svg` draws it. A `plain` one is a family tree, with nothing clinical."""
        from graphcore.clinical.genogram.build import genogram

        wanted = stated_profile(language, None, None, None).get("language")
        self._read_again_if_outdated()
        return self.view(
            lambda graph: genogram(graph, moment(now, graph.profile), wanted, plain=plain), _UNSEARCHED
        )

    def progress(self, *, now: Now = None, since: date | None = None, language: Language = "en") -> Progress:
        """Scores and told amounts over time, with changes of medicine and life events."""
        self._read_again_if_outdated()
        since, language = shaped("since", since, date | None), shaped("The language", language, Language)
        return self.view(
            lambda graph: progress(graph, moment(now, graph.profile), language, since), _UNSEARCHED
        )

    def add_score(self, instrument: str, total: int, *, by: str, day: date | None = None) -> Score:
        """Enter a PHQ-9, GAD-7 or AUDIT total. `day` is when it was filled in: by default, today."""
        return self._writer().enter(lambda draft: scores.add(draft, instrument, total, day, by))

    def correct_score(
        self, score_id: str, *, by: str, total: int | None = None, day: date | None = None
    ) -> Score:
        return self._writer().enter(lambda draft: scores.correct(draft, score_id, total, day, by))

    def remove_score(self, score_id: str) -> None:
        self._writer().enter(lambda draft: scores.remove(draft, score_id))

    def tree(self, *, now: Now = None) -> story_tree.Tree:
        return self.view(story_tree.tree, _STORY)

    def sessions(self, *, now: Now = None) -> list[Session]:
        """The sessions, the latest first."""
        return self.view(sessions, [Turn, Flag, Note])

    def session(self, session: str) -> list[Turn]:
        """One session's turns, in order."""
        return self.view(lambda graph: list(turns_of(graph, session)), [Turn])

    def draft_note(
        self, session: str | None = None, *, form: DraftForm = "soap", language: Language = "en"
    ) -> NoteDraft:
        """What was reported in a session, by default the latest, to start a note from. It is not stored."""
        form, language = shaped("The form", form, DraftForm), shaped("The language", language, Language)
        self._read_again_if_outdated()
        return self.view(
            lambda graph: draft_note(graph, session or latest_session(graph), form, language), _UNSEARCHED
        )

    def without_notes(self) -> "Patient":
        """The same patient with the clinicians' notes hidden, as for an export that goes to their family."""
        hiding = copy(self)
        hiding._hides_notes, hiding.notes = True, Notebook(hiding.view, _refuse_notes)
        return hiding

    def timeline(self, *, now: Now = None) -> list[story_tree.EventView]:
        return self.view(story_tree.timeline, _STORY)

    def book(self, *, exact: bool = False, volume: int | None = None, now: Now = None) -> Book:
        """The life-story book, with the list of what it holds back. With `exact`, speech is not tidied."""
        return self._manuscript(lambda manuscript: manuscript.book(exact=exact, volume=volume))

    def held_back(self, *, now: Now = None) -> list[HeldBack]:
        """What the book leaves out, and why. An `include` correction of a passage's id puts it in."""
        return self._manuscript(Manuscript.held_back)

    def arrange_book(
        self, chapters: Arrangement, order: Sequence[str] = (), *, by: str | None = None
    ) -> Correction:
        """Make the chapters by "stage", by "theme", "mixed" or as "told". `order` has ids from `book`."""
        return self.correct(arranging(chapters, order, by))

    def about_me(self, *, now: Now = None) -> AboutMe:
        """One page for care staff: people, work, places, likes and subjects to avoid."""
        return self._manuscript(lambda one: about_me(one, moment(now, one.graph.profile)))

    def ask_next(self, *, language: Language | None = None, now: Now = None) -> list[NextQuestion]:
        """Questions about the gaps in the life, in the patient's language. `language` is the reasons'."""
        reader = stated_profile(language, None, None, None).get("language")
        return self._manuscript(lambda one: next_questions(one, moment(now, one.graph.profile), reader))

    def review(self, *, now: Now = None) -> list[ReviewItem]:
        """What waits for a clinician: doubtful merges and dates, and claims that conflict or are unsure."""
        with suppress(ModelError, StoreError):  # The doubts that are stored can still be shown.
            self._read_again_if_outdated()
        return self.view(review, _UNSEARCHED)

    def flags(self, *, now: Now = None) -> list[Flag]:
        """All the flags: the open ones first, and among those the gravest."""
        return self.view(lambda graph: gravest_first(graph.flags.values()), [Flag])

    def export(self, *, now: Now = None, media: bool = True) -> dict[str, Any]:
        """All that `restore` needs. It fails if a photo or video is missing, unless `media` is false."""
        consents, settings = self._clinic.records(Consent, self.id), self._settings.decay

        def read(graph: Graph) -> dict[str, Any]:
            content = export(graph, consents, moment(now, graph.profile), settings)
            return content | {"media": self.album.exported(graph.turns) if media else []}

        return self.view(read, _UNSEARCHED)

    def _manuscript(self, read: Callable[[Manuscript], Result]) -> Result:
        photos = self.album.photos()
        return self.view(lambda graph: read(Manuscript(graph, photos)), _UNSEARCHED)

    def _read_again_if_outdated(self) -> None:
        """Another version of Lifeweave may have found no claims, which must not pass for none being told."""
        if self.view(lambda graph: graph.profile.derived_with, [Profile]) != rules_version():
            self._writer(stating=False).save()

    def _writer(self, *, stating: bool = True) -> "Writer":
        from graphcore.pipeline.writer import Writer

        return Writer(
            self._cache.patient(self.id), self._stated if stating else {}, self.album, self._settings
        )

    def _queries(self, graph: Graph, now: Now) -> "Queries":
        from graphcore.pipeline.queries import Queries

        return Queries(graph, self._settings, now)


def _whole(graph: Graph) -> Graph:
    return graph


def _refuse_notes(change: object) -> NoReturn:
    raise Problem("no_notes", 403)


def _may_hide_flags(graph: Graph) -> bool:
    """Whether version 0.2 stored the patient, and no write has yet raised the flags that it missed."""
    return not graph.profile.clinicians_screened or any(flag.start is None for flag in graph.flags.values())


def _has_turn(cache: PatientCache, patient_id: str, turn_id: str) -> bool:
    with suppress(NotFoundError), cache.patient(patient_id).snapshot([Turn]) as snapshot:
        return turn_id in snapshot.graph.turns
    return False
