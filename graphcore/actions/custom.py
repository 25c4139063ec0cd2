"""The actions: each reads the tracker, makes a call on `Conversations`, and answers in Rasa's terms."""

import asyncio
import logging
from abc import ABC, abstractmethod
from statistics import fmean
from typing import Any

from rasa_sdk.events import SlotSet
from rasa_sdk.executor import CollectingDispatcher
from rasa_sdk.interfaces import Action, Tracker
from rasa_sdk.types import DomainDict

from graphcore.actions.access import Access, Message
from graphcore.actions.conversations import Conversations, stock_conversations
from graphcore.actions.failures import failure_text, log_failure
from graphcore.actions.responses import is_answered, last_question, wordings
from graphcore.actions.slots import SLOTS, Slots

logger = logging.getLogger(__name__)

Events = list[dict[str, Any]]


class _LifeweaveAction(Action, ABC):
    """No error gets out: the stock action server would answer it with the whole conversation."""

    def __init__(self, conversations: Conversations | None = None) -> None:
        self._given = conversations

    @property
    def conversations(self) -> Conversations:
        # The stock action server makes its actions with no arguments, and then sends them to its workers.
        return self._given or stock_conversations()

    async def run(self, dispatcher: CollectingDispatcher, tracker: Tracker, domain: DomainDict) -> Events:
        # The work would block the event loop, and with it every other patient.
        return await asyncio.to_thread(self._run, dispatcher, tracker, domain)

    def _run(self, dispatcher: CollectingDispatcher, tracker: Tracker, domain: DomainDict) -> Events:
        access = self._given.access if self._given else Access.from_variables()
        message = access.message(tracker)
        try:
            return self.act(message, dispatcher, tracker, domain or {}) or []
        except Exception as error:
            log_failure(self.name(), error)
            return self.fail(message, dispatcher, tracker, domain or {}) or []

    @abstractmethod
    def act(
        self, message: Message | None, say: CollectingDispatcher, tracker: Tracker, domain: DomainDict
    ) -> Events | None:
        """`message` is None unless the sender is known to be a patient."""

    def fail(
        self, message: Message | None, say: CollectingDispatcher, tracker: Tracker, domain: DomainDict
    ) -> Events | None:
        if not is_answered(tracker):
            try:
                text = self.conversations.failure_reply(message.patient_id if message else None)
            except Exception:
                # The store did not open, or the settings cannot be read.
                text = failure_text()
            say.utter_message(text=text, lifeweave="failure")
        return None


class Remember(_LifeweaveAction):
    """Stores and screens the turn, and sets the slots. Rasa drops whatever a slot mapping's action says."""

    def name(self) -> str:
        return "action_lifeweave_remember"

    def act(
        self, message: Message | None, say: CollectingDispatcher, tracker: Tracker, domain: DomainDict
    ) -> Events:
        if message is None:
            return _set(Slots(), domain)
        risk = self.conversations.hear(message, last_question(tracker, domain))
        wanted = set(_declared(domain)) - {"lifeweave_risk"}
        return _set(self.conversations.slots(message.patient_id, risk) if wanted else Slots(risk), domain)

    def fail(
        self, message: Message | None, say: CollectingDispatcher, tracker: Tracker, domain: DomainDict
    ) -> Events:
        return _set(Slots(), domain)


class Safeguard(_LifeweaveAction):
    """Says the crisis reply if one is due, the failure reply if the turn cannot be stored, and else nothing.

    Under the name `action_validate_slot_mappings` it speaks on any turn, ahead of a bot's rules and forms.
    """

    def name(self) -> str:
        return "action_lifeweave_safeguard"

    def act(
        self, message: Message | None, say: CollectingDispatcher, tracker: Tracker, domain: DomainDict
    ) -> None:
        if message is not None and not is_answered(tracker) and self.conversations.hear(message):
            say.utter_message(text=self.conversations.reply(message), lifeweave="crisis")


class Reply(_LifeweaveAction):
    """The crisis reply if one is due and not yet said, else the best reply from the graph."""

    def name(self) -> str:
        return "action_lifeweave_reply"

    def act(
        self, message: Message | None, say: CollectingDispatcher, tracker: Tracker, domain: DomainDict
    ) -> None:
        if message is None:
            logger.warning("No reply from the graph: the message is not signed, nor its channel listed.")
            self.fail(message, say, tracker, domain)
        elif not is_answered(tracker):
            say.utter_message(text=self.conversations.reply(message))


class Select(_LifeweaveAction):
    """Utters the best of the bot's own responses named in the slot `lifeweave_candidates`."""

    def name(self) -> str:
        return "action_lifeweave_select"

    def act(
        self, message: Message | None, say: CollectingDispatcher, tracker: Tracker, domain: DomainDict
    ) -> None:
        if is_answered(tracker):
            return
        named = tracker.slots.get("lifeweave_candidates") or []
        names = [named] if isinstance(named, str) else named
        candidates = {name: texts for name in names if (texts := wordings(name, tracker, domain))}
        if not candidates:
            logger.warning("The slot lifeweave_candidates names no response that can be said.")
            Reply(self._given).act(message, say, tracker, domain)
        elif message is None:
            say.utter_message(response=next(iter(candidates)))
        elif tracker.slots.get("lifeweave_risk"):
            Reply(self._given).act(message, say, tracker, domain)
        else:
            # Rasa picks one of a response's variations at random, so they count alike.
            every = [text for texts in candidates.values() for text in texts]
            scores = dict(zip(every, self.conversations.rank(message, every), strict=True))
            best = max(candidates, key=lambda name: fmean(scores[text] for text in candidates[name]))
            say.utter_message(response=best)


class Consolidate(_LifeweaveAction):
    """Settles the life story in the background now, as would happen once the session went quiet."""

    def name(self) -> str:
        return "action_lifeweave_consolidate"

    def act(
        self, message: Message | None, say: CollectingDispatcher, tracker: Tracker, domain: DomainDict
    ) -> None:
        if message is not None:
            self.conversations.consolidate_soon(message.patient_id)


class Identify(_LifeweaveAction):
    """Tells our channel whose link a token is. No domain lists it: the channel calls it directly."""

    def name(self) -> str:
        return "action_lifeweave_identify"

    def act(
        self, message: Message | None, say: CollectingDispatcher, tracker: Tracker, domain: DomainDict
    ) -> None:
        patient_id = self.conversations.memory.patient_of_link(str(tracker.slots.get("token")))
        if patient_id is None:
            say.utter_message(json_message={"status": "unknown"})
        elif not self.conversations.memory.consents.allows_chat(patient_id):
            say.utter_message(json_message={"status": "no_consent"})
        else:
            failure = self.conversations.failure_reply(patient_id)
            say.utter_message(
                json_message={"status": "known", "patient": patient_id, "failure_reply": failure}
            )

    def fail(
        self, message: Message | None, say: CollectingDispatcher, tracker: Tracker, domain: DomainDict
    ) -> None:
        say.utter_message(json_message={"status": "unavailable"})


ACTIONS = (Remember, Safeguard, Reply, Select, Consolidate, Identify)


def _declared(domain: DomainDict) -> list[str]:
    """Rasa logs an error for a slot that the bot does not have, and it would be worked out for nothing."""
    return [name for name in SLOTS if name in (domain.get("slots") or SLOTS)]


def _set(slots: Slots, domain: DomainDict) -> Events:
    return [SlotSet(name, getattr(slots, name)) for name in _declared(domain)]
