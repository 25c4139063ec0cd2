"""Whose message it is. Rasa's REST channel lets anyone claim any sender, so a claim is not enough."""

import hashlib
import hmac
import json
import os
import time
from typing import Any

import msgspec
from msgspec import Struct
from rasa_sdk.interfaces import Tracker


class Message(Struct, frozen=True):
    """A patient's latest message, from a sender who is known to be that patient."""

    patient_id: str
    id: str
    text: str


class _Signed(Struct):
    patient: str
    until: int
    signature: str


class Access(Struct, frozen=True):
    secret: str = ""
    """Shared with our channel. With none, no signature holds."""
    trusted_channels: frozenset[str] = frozenset()
    """Channels that authenticate their users: there the sender's id is the patient's."""

    @classmethod
    def from_variables(cls) -> "Access":
        listed = os.environ.get("LIFEWEAVE_TRUSTED_CHANNELS", "").replace(",", " ").split()
        return cls(os.environ.get("LIFEWEAVE_SECRET", ""), frozenset(listed))

    def message(self, tracker: Tracker) -> Message | None:
        """None for a stranger, and for what nobody said: a reminder, an empty message."""
        event = tracker.get_last_event_for("user") or {}
        text, message_id = event.get("text") or "", event.get("message_id")
        metadata = event.get("metadata")
        metadata = metadata if isinstance(metadata, dict) else {}
        if not text.strip() or not message_id or metadata.get("is_external"):
            return None
        if patient_id := self._signed_patient(metadata.get("lifeweave"), message_id, text):
            return Message(patient_id, message_id, text)
        if event.get("input_channel") in self.trusted_channels:
            return Message(tracker.sender_id, message_id, text)
        return None

    def _signed_patient(self, claim: Any, message_id: str, text: str) -> str | None:
        """The signature covers the words and expires, so one read from a tracker opens nothing else."""
        try:
            signed = msgspec.convert(claim, _Signed)
        except msgspec.ValidationError:
            return None
        content = json.dumps(["turn", signed.patient, str(signed.until), message_id, text])
        expected = hmac.new(self.secret.encode(), content.encode(), hashlib.sha256).hexdigest()
        holds = bool(self.secret) and is_same_secret(signed.signature, expected)
        return signed.patient if holds and time.time() <= signed.until else None


def is_same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
