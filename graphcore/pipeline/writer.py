"""The writes of `Patient`. Each checks its arguments, and chooses a short or a long transaction."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from msgspec.structs import replace
from tzlocal import get_localzone_name

from graphcore.clinic.album import Album
from graphcore.clinic.confirmation import require_answers
from graphcore.clinic.translations import Problem
from graphcore.errors import ConflictError, ModelError, NotFoundError, StoreError
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.entries import Note
from graphcore.model.graph import Graph
from graphcore.model.sessions import todays_stories
from graphcore.model.truth import STATED, Correction, Flag, Profile, Turn
from graphcore.model.validation import LONGEST_TEXT, checked_name, moment, new_correction, new_turn, shown
from graphcore.pipeline import corrections, forgetting
from graphcore.pipeline.cache import CachedPatient
from graphcore.pipeline.derive import RULES, THE_START
from graphcore.pipeline.draft import Draft
from graphcore.pipeline.flagging import acknowledge, raise_hidden_flags
from graphcore.pipeline.importing.apply import carry_out
from graphcore.pipeline.importing.plan import Imported, Plan, Request, basis_of
from graphcore.pipeline.importing.planner import plan_import
from graphcore.pipeline.ingest import catch_up, ingest
from graphcore.pipeline.parsing import LanguageHistory, TurnParser, unparsed_turns
from graphcore.pipeline.rederive import derive_again, outdate
from graphcore.pipeline.replying import Reply, compose_reply, store_reply
from graphcore.pipeline.retention import Expiry, expired
from graphcore.pipeline.stories import StoryFields, new_version, save_story, with_fields
from graphcore.pipeline.transaction import LongTransaction, ShortTransaction, Transaction, kept_changing
from graphcore.safety.webhook import announce
from graphcore.search.views import Added
from graphcore.settings import Settings
from graphcore.store.interface import Version
from graphcore.story.mending import mended_corrections
from graphcore.story.stories import find_story, stored_story

LONGEST_SHORT_WRITE = 20
"""In turns. More are added in a long transaction, and are read while the later ones are being parsed."""
PLAN_ATTEMPTS = 20
"""How often an import's plan or a reply is made again because the graph changed before it was stored."""

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

log = logging.getLogger(__name__)


class _Start(NamedTuple):
    """What a write that adds turns reads from a snapshot before its transaction begins."""

    parser: TurnParser
    profile: Profile
    """With what the caller stated."""
    version: Version | None = None
    """None for a patient who is not stored."""
    not_before: datetime | None = None
    """The earliest time for a turn that comes without one."""
    is_outdated: bool = False

    @property
    def new_profile(self) -> Profile | None:
        """Only a patient who was unknown at the start is made, so one who is erased meanwhile stays so."""
        return self.profile if self.version is None else None


class Writer:
    def __init__(
        self, patient: CachedPatient, stated: Mapping[str, Any], album: Album, settings: Settings
    ) -> None:
        """`stated` has the fields of the profile that the caller gave to `Memory.patient`."""
        self._patient = patient
        self._stated = stated
        self._album = album
        self._settings = settings

    def add(
        self, arguments: Iterable[Mapping[str, Any]], *, consolidate: bool, live: bool = False
    ) -> list[Added]:
        start = self._start({})
        turns = (new_turn(given, start.profile, start.not_before) for given in arguments)
        first = list(islice(turns, LONGEST_SHORT_WRITE + 1))
        is_long = consolidate or start.is_outdated or len(first) > LONGEST_SHORT_WRITE
        with self._transaction(is_long, start.new_profile, start.version) as transaction:
            added = ingest(
                chain(first, turns),
                start.parser,
                transaction,
                self._settings,
                consolidate=consolidate,
                live=live,
            )
        _report_model_failure(start.parser, transaction.draft)
        return added

    def add_story(self, story_id: str, given: StoryFields, photos: Callable[[str], None]) -> None:
        """`photos` stores the story's photos, given its turn's id. It is called even if a model fails."""
        start = self._start({})
        arguments = {"text": given.text, "turn_id": story_id, "session": todays_stories()}
        blank = new_turn(arguments, start.profile, start.not_before)
        with self._transaction(True, start.new_profile) as transaction:
            while not transaction.is_committed:
                graph = transaction.begin().graph
                turn = with_fields(graph, blank, given)
                if stored := find_story(graph, story_id):
                    if with_fields(graph, stored_story(graph, story_id), given) != stored:
                        raise Problem("story_exists", 409)
                    turn = stored
                start.parser.parse_new([turn])
                save_story(transaction.draft, turn, None, given, start.parser.parses, self._settings)
                transaction.commit()
        photos(turn.id)
        _report_model_failure(start.parser, transaction.draft)

    def edit_story(self, story_id: str, given: StoryFields) -> str:
        """Return the id of the story's turn. If a model fails, nothing changes."""
        parser = self._start({}).parser

        def edit(draft: Draft) -> str:
            old = stored_story(draft.graph, story_id)
            turn = new_version(old, with_fields(draft.graph, old, given))
            parser.parse_new([turn])
            if parser.failure:
                raise parser.failure
            save_story(draft, turn, old, given, parser.parses, self._settings)
            return turn.id

        return _run(self._long(), edit)

    def save(self) -> bool:
        """Store the profile with no turn, and return whether that made the patient."""
        start = self._start({})
        with self._transaction(start.is_outdated, start.new_profile, start.version) as transaction:
            ingest((), start.parser, transaction, self._settings, consolidate=False, live=False)
        _report_model_failure(start.parser, transaction.draft)
        return transaction.draft.makes_patient

    def reply(self, turn_id: str, now: datetime | None) -> Reply:
        for _ in range(PLAN_ATTEMPTS):
            with self._patient.snapshot() as snapshot:
                graph, version = snapshot.graph, snapshot.version
                turn, now = _stored_turn(graph, turn_id), moment(now, replace(graph.profile, **self._stated))
                composed = compose_reply(graph, turn, self._patient.parse, now, self._settings)
                is_long = composed.edits_the_past or self._is_outdated(graph)
            if reply := _run(
                self._transaction(is_long, None, version), store_reply, composed, self._settings
            ):
                return reply
        raise kept_changing(self._patient.id)

    def plan_import(self, request: Request) -> Plan:
        try:
            with self._patient.snapshot() as snapshot:
                return plan_import(snapshot.graph, replace(snapshot.graph.profile, **self._stated), request)
        except NotFoundError:
            profile = self._new_profile(request.export.profile if request.export else {})
            return plan_import(Graph(profile), profile, request)

    def import_files(
        self, request: Request, track: Callable[[Sequence[Turn]], Iterator[Turn]]
    ) -> tuple[Plan, Imported]:
        """Plan the import and carry it out. Return the plan too, since an export's media are still to add."""
        for _ in range(PLAN_ATTEMPTS):
            plan = self.plan_import(request)
            require_answers(plan.questions, request.answers)
            start = self._start(request.export.profile if request.export else {})
            parsed = start.parser.parse_new(track([slot for slot in plan.appended if isinstance(slot, Turn)]))
            with self._transaction(True, start.new_profile) as transaction:
                # If another writer has imported or forgotten something, the plan is made again.
                while basis_of(transaction.begin().graph) == plan.basis:
                    imported = carry_out(transaction.draft, plan, parsed, start.parser, self._settings)
                    transaction.commit()
                    if transaction.is_committed:
                        _report_model_failure(start.parser, transaction.draft)
                        return plan, imported
        raise kept_changing(self._patient.id)

    def consolidate(self, *, reparse: bool) -> None:
        _run(self._long(), _consolidate, self._settings, reparse=reparse)

    def forget(self, turn_ids: list[str]) -> list[Note]:
        with self._patient.snapshot() as snapshot:
            for turn_id in turn_ids:
                _stored_turn(snapshot.graph, turn_id)
        return _run(self._long(), forgetting.forget, turn_ids, self._settings, cause="forgotten")

    def expire(self, before: datetime) -> Expiry:
        return _run(self._long(), _expire, before, self._settings)

    def correct(self, correction: Correction | Mapping[str, Any]) -> Correction:
        return _run(self._long(), corrections.correct, new_correction(correction), self._settings)

    def undo(self, correction_id: str) -> None:
        _run(self._long(), corrections.undo, correction_id, self._settings)

    def acknowledge(self, flag_id: str, by: str, *, false_alarm: bool) -> Flag:
        checked_name("The name of who acknowledges", by)
        return _run(self._short(), acknowledge, flag_id, by, false_alarm=false_alarm)

    def enter(self, change: Callable[[Draft], Result]) -> Result:
        """Commit a change of notes or scores. It is made again if another writer came first."""
        return _run(self._short(), change)

    def upgrade_flags(self) -> None:
        """Store the flags that version 0.2 missed, by a write that changes nothing else: see `prepare`.

        A failure is only logged, so that a reader of a read-only store still gets the flags that it has.
        """
        try:
            _run(self._short(), lambda draft: None)
        except StoreError as error:
            log.error("The flags that an older version hid could not be stored: %s", error)

    # The three hooks that every transaction calls.

    def prepare(self, draft: Draft) -> None:
        """Put what the caller stated in the profile, and mend what version 0.2 stored wrongly."""
        if self._changes_profile(draft.graph):
            draft.set_profile(derived_with="")
            draft.invalidate_indexes()
        draft.set_profile(**self._stated)
        raise_hidden_flags(draft, self._settings)
        if not draft.graph.profile.stories_mended:
            draft.put(mended_corrections(draft.graph, draft.graph.events.values()))

    def catch_up(self, draft: Draft, before: Graph, now: Graph) -> bool:
        return catch_up(draft, before, now, self._settings)

    @contextmanager
    def committing(self, draft: Draft) -> Iterator[None]:
        """Before: check that forgotten turns' photos can go. After: announce new flags, delete the photos."""
        lose_photos = draft.forgotten - draft.new_versions.keys()
        attachments = self._album.prepare_deletion(lose_photos) if draft.forgotten else []
        try:
            yield
        except ConflictError:
            raise
        except StoreError:
            # The commit may have been stored all the same, and sending it again would then announce nothing.
            self._announce(draft)
            if draft.forgotten:
                with suppress(StoreError):
                    self._album.finish_deletion(attachments)
            raise
        self._announce(draft)
        if draft.forgotten:
            self._album.finish_deletion(attachments)

    def _announce(self, draft: Draft) -> None:
        for flag in draft.raised:
            announce(self._patient.id, flag, self._settings.safety)

    def _start(self, restored: Mapping[str, Any]) -> _Start:
        """`restored` has the profile's fields from an export, for a patient who is not stored."""
        try:
            with self._patient.snapshot() as snapshot:
                graph = snapshot.graph
                profile = replace(graph.profile, **self._stated)
                parser = TurnParser(self._settings, LanguageHistory.of(graph, profile.language), graph.turns)
                not_before = graph.index(ByTurn).live_time(datetime.now(UTC))
                start = _Start(parser, profile, snapshot.version, not_before, self._is_outdated(graph))
                unparsed = unparsed_turns(graph)
        except NotFoundError:
            profile = self._new_profile(restored)
            return _Start(TurnParser(self._settings, LanguageHistory(profile.language)), profile)
        parser.parse_all(unparsed)
        return start

    def _new_profile(self, restored: Mapping[str, Any]) -> Profile:
        stated = {**restored, **self._stated}
        stated["timezone"] = stated.get("timezone") or get_localzone_name() or "UTC"
        return Profile(
            self._patient.id, derived_with=RULES, clinicians_screened=True, stories_mended=True, **stated
        )

    def _changes_profile(self, graph: Graph) -> bool:
        """Whether the caller stated another language, zone, country or birth for stored turns."""
        fields = self._stated.keys() & set(STATED)
        return bool(graph.turns) and any(
            self._stated[name] != getattr(graph.profile, name) for name in fields
        )

    def _is_outdated(self, graph: Graph) -> bool:
        """Whether adding a turn will derive the whole graph again."""
        return graph.profile.derived_with != RULES or self._changes_profile(graph)

    def _transaction(
        self, is_long: bool, new_profile: Profile | None, just_seen: Version | None = None
    ) -> Transaction:
        if is_long:
            return LongTransaction(self._patient, self, new_profile)
        return ShortTransaction(self._patient, self, new_profile, just_seen)

    def _short(self) -> Transaction:
        return ShortTransaction(self._patient, self)

    def _long(self) -> Transaction:
        return LongTransaction(self._patient, self)


def _run(
    transaction: Transaction,
    change: Callable[Concatenate[Draft, Arguments], Result],
    *arguments: Arguments.args,
    **options: Arguments.kwargs,
) -> Result:
    """Commit `change(draft, *arguments, **options)`, and return its result."""
    with transaction:
        while not transaction.is_committed:
            result = change(transaction.begin(), *arguments, **options)
            transaction.commit()
    return result


def _consolidate(draft: Draft, settings: Settings, *, reparse: bool) -> None:
    """Derive the graph from all its turns. With `reparse`, another model's parses are replaced first."""
    parser = TurnParser(settings, LanguageHistory(draft.graph.profile.language))
    turns = sorted(draft.graph.turns.values(), key=in_time)
    if reparse:
        parser.parse_outdated(turns, draft.parses(turns), THE_START, any_model=False)
    parser.parse_all(unparsed_turns(draft.graph))
    if parser.failure:
        raise parser.failure
    outdate(draft, THE_START)
    derive_again(draft, parser.parses, settings)


def _expire(draft: Draft, before: datetime, settings: Settings) -> Expiry:
    due, entries, expiry = expired(draft.graph, moment(before, draft.graph.profile))
    draft.remove(entries)
    forgetting.forget(draft, due, settings)
    return replace(expiry, emptied=bool(due) and not draft.graph.turns)


def _stored_turn(graph: Graph, turn_id: str) -> Turn:
    if checked_name("A turn's id", turn_id, LONGEST_TEXT) not in graph.turns:
        raise NotFoundError(
            f"This patient has no turn {shown(turn_id)}: it may have been forgotten already."
        ).shown_as("gone")
    return graph.turns[turn_id]


def _report_model_failure(parser: TurnParser, draft: Draft) -> None:
    """Raise a model's error only after the commit, so that the turns and their flags are safe."""
    if failure := parser.failure or draft.failure:
        raise ModelError(
            f"{failure} The text is stored and screened for risk. It will be added to the life story once "
            "the language model works again."
        ).shown_as("stored_unread")
