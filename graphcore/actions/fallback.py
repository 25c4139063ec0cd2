"""Replies to a message that was refused or could not be stored.

The message is still screened for risk, without the store, so that a disclosure gets the crisis reply.
"""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from threading import Lock
from typing import Literal

from msgspec import Struct

from graphcore.actions.admission import RefusedError
from graphcore.actions.failures import failure_text, log_failure
from graphcore.data.files import read_data
from graphcore.dialogue.forget_requests import deletion_notice
from graphcore.language.analyser import load_analyser
from graphcore.language.detect import language_to_answer_in
from graphcore.model.graph import Graph
from graphcore.model.in_order import spoken_language
from graphcore.model.parse import Language, Parse
from graphcore.model.truth import RiskKind, Turn
from graphcore.model.validation import LONGEST_TEXT
from graphcore.safety.answers import match_answer, safety_questions
from graphcore.safety.crisis import crisis_reply, with_numbers
from graphcore.safety.screen import ScreenedTurn, screen
from graphcore.settings import Settings

REMEMBERED_SENDERS = 10_000
MODEL_SECONDS = 5.0
CHARACTERS_A_MINUTE = 40_000
"""What the model may read of one patient's unsaved messages, and of all strangers' together."""
LEAST_CHARACTERS = 400
"""A shorter message counts as this many characters against that allowance."""
MATCHED_CHARACTERS = 100_000
"""How much the risk patterns read of a message too long for the model, half from each end."""
GLANCED_CHARACTERS = 2_000
"""How much the patterns read once the minute's allowance is spent and the model reads nothing."""
GLANCED_FOR_LANGUAGE = 80

Fate = Literal["unsaved", "maybe_unsaved"]


class Locale(Struct, frozen=True):
    language: Language | None = None
    country: str | None = None

    @classmethod
    def of(cls, graph: Graph) -> "Locale":
        return cls(spoken_language(graph), graph.profile.country)


NO_LOCALE = Locale()


class FallbackReply(Struct, frozen=True):
    text: str
    risk: RiskKind | None = None
    """The risk that the message disclosed. If there is one, `text` is the crisis reply."""


class _Question(Struct, frozen=True):
    """A question about their safety that a sender was just asked."""

    text: str
    asked_at: float
    language: Language | None
    is_stored: bool


@dataclass
class _Allowance:
    """How many characters the model has read in the current minute."""

    minute: int = 0
    spent: int = 0

    def take(self, characters: int, now: float) -> bool:
        if (minute := int(now // 60)) != self.minute:
            self.minute, self.spent = minute, 0
        if self.spent + characters > CHARACTERS_A_MINUTE:
            return False
        self.spent += characters
        return True


@dataclass
class _Sender:
    allowance: _Allowance
    locale: Locale = NO_LOCALE
    question: _Question | None = None


class Fallback:
    """Words these replies, and remembers each sender's language, country and open safety question."""

    def __init__(self, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        self._settings = settings
        self._clock = clock
        # Kept apart, so that no number of strangers can push a patient out or spend their allowance.
        self._patients: OrderedDict[str, _Sender] = OrderedDict()
        self._strangers: OrderedDict[str, _Sender] = OrderedDict()
        self._strangers_allowance = _Allowance()
        self._lock = Lock()

    def learn(self, sender: str, locale: Locale) -> None:
        """Note that the sender is a patient, and their language and country, while the store answers."""
        with self._lock:
            earlier = self._strangers.pop(sender, None)
            new = _Sender(_Allowance(), question=earlier.question if earlier else None)
            _remember(self._patients, sender, new).locale = locale

    def note_reply(self, sender: str, text: str) -> None:
        """Keep a stored reply's question, so that a bare "yes" to it is understood with no store."""
        self._sender(sender).question = self._question_in(text, None, is_stored=True)

    def close_question(self, sender: str) -> None:
        """Drop the open question: the next message is stored, so a later "yes" answers something else."""
        self._sender(sender).question = None

    def unsaved_question(self, sender: str, answer: str) -> str | None:
        """The question of a reply that was never stored, if this answer to it is a disclosure."""
        question = self._open_question(self._sender(sender))
        if question and not question.is_stored and match_answer(question.text, answer):
            return question.text
        return None

    def locale(self, sender: str) -> Locale:
        known = self._patients.get(sender)
        return known.locale if known else NO_LOCALE

    def failure(self, sender: str) -> str:
        locale = self.locale(sender)
        return failure_text(locale.language, locale.country, self._settings.safety)

    async def answer(
        self, sender: str, text: str, error: Exception, fate: Fate, claimed: Locale = NO_LOCALE
    ) -> FallbackReply:
        """Screen the message, and return the crisis reply or the reason why it was not saved.

        `fate` says whether it is known to be unsaved. `claimed` is the language and country that the sender's
        browser gave, used if they are not known otherwise.
        """
        state, safety = self._sender(sender), self._settings.safety
        locale = claimed if state.locale == NO_LOCALE else state.locale
        question = self._open_question(state)
        asked = question.text if question else ""
        hint = (question.language if question else None) or locale.language
        language, risk = await self._read(state.allowance, text, asked, hint)
        words = read_data(f"{language}/chat", dict[str, str])
        reason = words[error.reason] if isinstance(error, RefusedError) else ""
        if risk is None:
            state.question = None
            danger = with_numbers(words["danger"], language, locale.country, safety)
            parts = [reason, danger] if reason else [failure_text(locale.language, locale.country, safety)]
            not_deleted = deletion_notice("failed", text, locale.language, self._settings.reply)
            return FallbackReply("\n\n".join(filter(None, [not_deleted, *parts])))
        again, unsaved = bool(match_answer(asked, text[:LONGEST_TEXT])), words["unsaved" if reason else fate]
        reply = crisis_reply(risk, language, locale.country, safety, again=again, unsaved=unsaved)
        if not again:
            # After a "yes" the question stays open, since the patient may send that answer again.
            state.question = self._question_in(reply, language, is_stored=False)
        return FallbackReply(f"{reply}\n\n{reason}".strip(), risk)

    def _sender(self, sender: str) -> _Sender:
        with self._lock:
            known = self._patients.get(sender)
            return known or _remember(self._strangers, sender, _Sender(self._strangers_allowance))

    def _question_in(self, reply: str, language: Language | None, *, is_stored: bool) -> _Question | None:
        asked = next(safety_questions(reply), None)
        return _Question(asked[0], self._clock(), language, is_stored) if asked else None

    def _open_question(self, state: _Sender) -> _Question | None:
        """The safety question that the sender was last asked, unless their session has since gone quiet."""
        question, seconds = state.question, self._settings.chat.quiet_minutes * 60
        return question if question and self._clock() - question.asked_at < seconds else None

    async def _read(
        self, allowance: _Allowance, text: str, asked: str, hint: Language | None
    ) -> tuple[Language, RiskKind | None]:
        """The language to answer in and the gravest risk: by the model if allowed, else by patterns."""
        short, settings = _ends(text, LONGEST_TEXT), self._settings.language

        def read_in_full() -> tuple[Language, RiskKind | None]:
            language = language_to_answer_in(text, hint, settings.hint_weight)
            if short != text and (risk := self._screened(_ends(text, MATCHED_CHARACTERS), asked)):
                return language, risk
            return language, self._screened(short, asked, load_analyser(settings).parse(short, hint=language))

        with self._lock:
            is_allowed = allowance.take(max(len(short), LEAST_CHARACTERS), self._clock())
        if is_allowed:
            try:
                # Not among the conversations' threads, which may all be waiting for the store.
                return await asyncio.wait_for(asyncio.to_thread(read_in_full), MODEL_SECONDS)
            except Exception as error:
                log_failure("Screening an unsaved message with the model", error)
        language = language_to_answer_in(text[:GLANCED_FOR_LANGUAGE], hint, settings.hint_weight)
        return language, self._screened(short if is_allowed else _ends(text, GLANCED_CHARACTERS), asked)

    def _screened(self, text: str, asked: str, parse: Parse | None = None) -> RiskKind | None:
        turn = Turn("unsaved", text, datetime.now(UTC), 1)
        before = Turn("asked", asked, turn.said_at, 0, role="agent")
        flags = screen(
            ScreenedTurn(turn, parse), ScreenedTurn(before), self._settings.safety, self._settings.language
        )
        return flags[0].kind if flags else None


def _remember(senders: OrderedDict[str, _Sender], name: str, new: _Sender) -> _Sender:
    """The sender's entry, which is `new` if they had none. When full, the least recent sender is dropped."""
    entry = senders.setdefault(name, new)
    senders.move_to_end(name)
    if len(senders) > REMEMBERED_SENDERS:
        senders.popitem(last=False)
    return entry


def _ends(text: str, most: int) -> str:
    """The text, or as much of its start and its end as makes `most` characters."""
    half = (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}\n{text[-half:]}"
