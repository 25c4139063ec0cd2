"""Patients' consent to the chat, and the privacy notice that they agree to."""

import uuid
from datetime import UTC, datetime
from operator import attrgetter

from graphcore.clinic.translations import words
from graphcore.model.clinic import Consent, ConsentState, Notice
from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.validation import checked_text
from graphcore.store.interface import ClinicStore


class Consents:
    def __init__(self, store: ClinicStore) -> None:
        self._store = store

    def history(self, patient_id: str) -> list[Consent]:
        """The patient's consent records, latest first."""
        return sorted(self._store.records(Consent, patient_id), key=attrgetter("at"), reverse=True)

    def state(self, patient_id: str) -> ConsentState | None:
        return next((consent.state for consent in self.history(patient_id)), None)

    def allows_chat(self, patient_id: str) -> bool:
        """Whether the patient has consented, or was never asked.

        One who was never asked got their token from `lifeweave link`, whose user is responsible for consent.
        """
        return self.state(patient_id) in (None, "given")

    def record(
        self, patient_id: str, state: ConsentState, *, by: str | None = None, notice: str = ""
    ) -> None:
        self._store.put_record(Consent(uuid.uuid4().hex, patient_id, state, datetime.now(UTC), by, notice))

    def notice(self, language: Language) -> str:
        own = self._store.find_record(Notice, language)
        return own.text if own and own.text else words(language)["chat"]["notice"]

    def set_notice(self, language: Language, text: str) -> None:
        """Save the clinic's own privacy notice. An empty text brings back the standard one."""
        text = checked_text("The notice", text.replace("\r\n", "\n")).strip()
        if (text or words(language)["chat"]["notice"]) != self.notice(language):
            self._store.put_record(Notice(language, text, datetime.now(UTC)))

    def is_notice_new(self, patient_id: str, language: Language) -> bool:
        """Whether the patient has consented, but the notice has changed since."""
        latest = next(iter(self.history(patient_id)), None)
        if latest is None or latest.state != "given":
            return False
        if latest.notice:
            return all(latest.notice != self.notice(code) for code in LANGUAGES)
        # Consent that was given in person records no text.
        own = self._store.find_record(Notice, language)
        return bool(own and own.changed_at and own.changed_at > latest.at)
