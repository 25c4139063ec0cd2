"""What a bot's own tracker and responses tell the actions."""

import re
from itertools import takewhile
from typing import Any

from rasa_sdk.interfaces import Tracker
from rasa_sdk.types import DomainDict

_PLACEHOLDER = re.compile(r"{([^\n{}]+)}")


def is_answered(tracker: Tracker) -> bool:
    """The latest message has had a crisis or failure reply, to which nothing should be added."""
    marks = (_metadata(event) for event in _bot_events(tracker, messages_back=0))
    return any(mark.get("lifeweave") or mark.get("lifeweave_crisis") for mark in marks)


def last_question(tracker: Tracker, domain: DomainDict) -> str | None:
    """The bot's own response that the latest message answers, which gives "In 2019." its meaning.

    One filled from a slot is left out: it may quote a turn, and would not be forgotten with it.
    So is one that followed a crisis reply, whose own question is the one that a "yes" answers.
    """
    said = _bot_events(tracker, messages_back=1)
    if any(_metadata(event).get("lifeweave_crisis") for event in said):
        return None
    for event in said[:1]:
        variations = _variations(_metadata(event).get("utter_action"), domain)
        if any(variation.get("text") == event.get("text") for variation in variations):
            return event.get("text")
    return None


def wordings(response: str, tracker: Tracker, domain: DomainDict) -> list[str]:
    """A response's texts with their slots filled in; none if it would speak of an empty slot."""
    texts = [variation["text"] for variation in _variations(response, domain) if variation.get("text")]
    if any(tracker.slots.get(slot) is None for text in texts for slot in _PLACEHOLDER.findall(text)):
        return []
    return [_PLACEHOLDER.sub(lambda slot: str(tracker.slots[slot[1]]), text) for text in texts]


def _variations(response: str | None, domain: DomainDict) -> list[dict[str, Any]]:
    return list((domain.get("responses") or {}).get(response or "", ()))


def _bot_events(tracker: Tracker, messages_back: int) -> list[dict[str, Any]]:
    """What the bot said after that user message and before the next, the last first."""
    events = reversed(tracker.events)
    runs = [
        list(takewhile(lambda event: event.get("event") != "user", events)) for _ in range(messages_back + 1)
    ]
    return [event for event in runs[-1] if event.get("event") == "bot"]


def _metadata(event: dict[str, Any]) -> dict[str, Any]:
    return event.get("metadata") or {}
