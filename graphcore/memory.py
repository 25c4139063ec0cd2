"""A store of patients."""

import os
import secrets
from collections import OrderedDict
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Self

from graphcore.arguments import checked_name, stated_profile
from graphcore.clinic.caseload import Caseloads
from graphcore.clinic.consent import Consents
from graphcore.clinic.media import Album, media_root
from graphcore.derive import rehearse
from graphcore.extract.time.history import history_of
from graphcore.language.analyser import load_analyser
from graphcore.model.clinic import digest_of
from graphcore.model.parse import LANGUAGES
from graphcore.model.truth import Link
from graphcore.patient import Patient
from graphcore.reply.phrases import phrases
from graphcore.reply.templates import templates
from graphcore.safety.crisis import failure_reply
from graphcore.settings import Settings
from graphcore.store.connect import open_store
from graphcore.store.interface import ClinicStore, Store
from graphcore.working import WorkingSet


class Memory:
    """One clinic's store. Share it between threads; open one in each process."""

    def __init__(self, store: Store, settings: Settings, media: Path) -> None:
        self.settings = settings
        self.clinic: ClinicStore = store
        self.caseloads = Caseloads(store)
        self.consents = Consents(store)
        self._media = media
        self._store = store
        self._working_sets: OrderedDict[str, WorkingSet] = OrderedDict()
        self._lock = Lock()

    @classmethod
    def open(cls, location: str | os.PathLike[str], settings: Settings | None = None) -> Self:
        """Open a SQLite file, made if absent, or a Neo4j server at bolt://… or neo4j://…."""
        settings = settings or Settings.load()
        _check_clinic_files(settings)
        place = os.fspath(location)
        return cls(open_store(place, settings.store), settings, media_root(place, settings.clinic))

    def close(self) -> None:
        self._working_sets.clear()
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
    ) -> Patient:
        """A patient, stored at the first write. What is given here replaces what is stored, then."""
        checked_name("A patient's id", patient_id)
        stated = stated_profile(language=language, timezone=timezone, country=country, born=born)
        working = partial(self._working_set, patient_id)
        return Patient(
            patient_id, stated, working, self._store, Album(self._media, patient_id), self.settings
        )

    def patients(self) -> list[str]:
        return self._store.patient_ids()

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

    def warm_up(self) -> None:
        """Load the models and tables now, so that the first patient does not wait for them."""
        for language in LANGUAGES:
            rehearse(language, load_analyser(self.settings.language), self.settings)
            phrases(language)
            templates(language, self.settings.reply.templates)

    def _working_set(self, patient_id: str) -> WorkingSet:
        with self._lock:
            working = self._working_sets.pop(patient_id, None) or WorkingSet(patient_id, self._store)
            self._working_sets[patient_id] = working
            if len(self._working_sets) > self.settings.cached_patients:
                self._working_sets.popitem(last=False)
            return working


def _check_clinic_files(settings: Settings) -> None:
    """A fault in a clinic's own file is told now, and not in the middle of a patient's turn."""
    for language in LANGUAGES:
        if settings.extract.time.history_file:
            history_of(language, settings.extract.time)
        if settings.safety.helplines:
            failure_reply(language, None, settings.safety)
