"""`Memory`: a store of patients. Like patient.py, it imports the stages only in the calls that run them."""

import os
import secrets
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Self

from graphcore.clinic.caseload import Caseloads
from graphcore.clinic.confirmation import future_birth, given_answers, require_answers
from graphcore.clinic.consent import Consents
from graphcore.clinic.media_folders import MediaFolders, chosen_folder
from graphcore.clinic.media_library import MediaLibrary
from graphcore.errors import InputError, LifeweaveError, NotFoundError, StoreError
from graphcore.model.clinic import digest_of
from graphcore.model.entries import ENTRY_KINDS
from graphcore.model.graph import Graph, Record
from graphcore.model.parse import LANGUAGES
from graphcore.model.truth import Flag, Link, Profile, Turn, gravest_first
from graphcore.model.validation import checked_name, moment, stated_profile
from graphcore.patient import Patient
from graphcore.pipeline.cache import PatientCache
from graphcore.pipeline.retention import Expiry, expired
from graphcore.pipeline.rules_version import rules_version
from graphcore.settings import Settings
from graphcore.store.connect import open_store
from graphcore.store.interface import ClinicStore, Store

LONGEST_RETENTION_DAYS = 100_000


class Memory:
    """One clinic's store. Share it between threads; open one in each process."""

    def __init__(self, store: Store, settings: Settings, folders: MediaFolders) -> None:
        self.settings = settings
        self.clinic: ClinicStore = store
        self.caseloads = Caseloads(store)
        self.consents = Consents(store)
        self.media = MediaLibrary(store, folders)
        self._store = store
        self._cache = PatientCache(store, settings)

    @classmethod
    def open(cls, location: str | os.PathLike[str], settings: Settings | None = None) -> Self:
        """Open a SQLite file, made if absent, or a Neo4j server at bolt://… or neo4j://…."""
        settings = settings or Settings.load()
        _check_clinic_files(settings)
        place = os.fspath(location)
        store = open_store(place, settings.store)
        memory = cls(store, settings, MediaFolders(place, chosen_folder(settings.clinic)))
        # A store must open even if its server is down, its disk is full or it is locked. A later `tidy`
        # catches up.
        with suppress(StoreError), store.unless_locked():
            memory.media.tidy()
        return memory

    def close(self) -> None:
        self._cache.clear()
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def patient(
        self,
        patient_id: str,
        *,
        language: str | None = None,
        timezone: str | None = None,
        country: str | None = None,
        born: date | str | None = None,
        allow_future: bool = False,
    ) -> Patient:
        """Get a patient, who need not be stored yet. The fields given here are stored by the next write.

        An empty text clears the language, the country or the date of birth.
        A date of birth in the future is refused, unless `allow_future` says that it is meant.
        """
        checked_name("A patient's id", patient_id)
        stated = stated_profile(language=language, timezone=timezone, country=country, born=born)
        require_answers(future_birth(stated.get("born")), given_answers(allow_future=allow_future))
        return Patient(patient_id, stated, self._cache, self._store, self.media, self.settings)

    def patients(self) -> list[str]:
        return self._store.patient_ids()

    def open_flags(self, patient_ids: Collection[str]) -> dict[str, list[Flag]]:
        """Each of those patients' open flags, the gravest first, with any that version 0.2 missed."""
        waiting = self._store.waiting_flags(patient_ids)
        unscreened = {one.id for one in self._store.profiles(patient_ids) if not one.clinicians_screened}
        for patient_id, flags in waiting.items():
            if patient_id in unscreened or any(flag.start is None for flag in flags):
                with suppress(NotFoundError):
                    waiting[patient_id] = self.patient(patient_id).flags()
        return {
            patient_id: gravest_first(flag for flag in flags if flag.acknowledged_at is None)
            for patient_id, flags in waiting.items()
        }

    def create_link(self, patient_id: str) -> str:
        """A new token that opens this patient's chat. It cannot be read back."""
        checked_name("A patient's id", patient_id)
        token = secrets.token_urlsafe(32)
        self._store.add_link(Link(digest_of(token), patient_id, datetime.now(UTC)))
        return token

    def patient_of_link(self, token: str) -> str | None:
        link = self._store.find_link(digest_of(token))
        return link.patient_id if link else None

    def revoke_links(self, patient_id: str) -> None:
        self._store.remove_links(patient_id)

    def unconsolidated(self) -> list[str]:
        """The patients who have had turns since `consolidate`, or whose graph older rules derived."""
        profiles = (graph.profile for one in self.patients() if (graph := self._read_uncached(one)))
        return [
            one.id
            for one in profiles
            if one.provisional or one.stale_from or one.derived_with != rules_version()
        ]

    def apply_retention(
        self, *, now: datetime | None = None, days: int | None = None, dry_run: bool = False
    ) -> list[Expiry]:
        """Forget every patient's turns, notes and scores that are older than `days`, or `retention_days`.

        If it fails for one patient, the others are still done, and the error is raised at the end.
        """
        days = self.settings.retention_days if days is None else days
        if days is None:
            return []
        if type(days) is not int or not 1 <= days <= LONGEST_RETENTION_DAYS:
            raise InputError(
                f"A retention period is a whole number of days, from 1 to {LONGEST_RETENTION_DAYS:,}."
            )
        before = moment(now, Profile("")) - timedelta(days=days)
        expiries, failures = [], []
        for patient_id in self.patients():
            try:
                # The patient may be erased meanwhile.
                with suppress(NotFoundError):
                    if graph := self._read_uncached(patient_id, Turn, Flag, *ENTRY_KINDS):
                        due, entries, expiry = expired(graph, before)
                        if (due or entries) and not dry_run:
                            expiry = self.patient(patient_id).expire(before)
                        if expiry.forgotten or expiry.held or entries:
                            expiries.append(expiry)
            except LifeweaveError as error:
                failures.append(error)
        if failures:
            raise failures[0]
        return expiries

    def warm_up(self) -> None:
        """Fetch and load the models and tables now, so that the first patient does not wait for them."""
        from graphcore.pipeline.warm_up import warm_up

        warm_up(self.settings)

    def _read_uncached(self, patient_id: str, *kinds: type[Record]) -> Graph | None:
        """Read past the cache, so that a sweep of all patients does not evict those who are talking."""
        snapshot = self._store.read(patient_id, [Profile, *kinds])
        return Graph(Profile(patient_id), snapshot.records) if snapshot else None


def _check_clinic_files(settings: Settings) -> None:
    """Report a fault in a clinic's own files now, and not in the middle of a patient's turn."""
    if settings.extract.time.history_file:
        from graphcore.time.history import history_of

        for language in LANGUAGES:
            history_of(language, settings.extract.time)
    if settings.safety.helplines:
        from graphcore.safety.crisis import failure_reply

        for language in LANGUAGES:
            failure_reply(language, None, settings.safety)
