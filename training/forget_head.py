"""Trains the head that recognises requests to forget: `python -m training --data FOLDER forget`.

training/sentences/forget/ holds model-written requests by scope, look-alikes that are no request, and the
parts that fill the slots ABOUT, THING, FACT and COUNT. They are put together here into whole messages.
training/sentences/forget_check/ holds whole messages, which are never trained on.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from graphcore.dialogue.forget_requests import (
    FORGET_HEAD,
    FORGET_LABELS,
    NO_REQUEST,
    REMARK,
    STATUS,
    read_request,
)
from graphcore.dialogue.settings import ReplySettings
from graphcore.extract.event_types import SMALL_TALK
from graphcore.language.heads import SPELLING_BUCKETS, Span, span_of
from graphcore.language.networks import Tagger
from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.text import fold
from training.labelled import Sentence, read_prose, read_sentences
from training.parses import parse_one
from training.talk import read_talk
from training.weights import save_weights

SEED = 7
EPOCHS, BATCH, RATE, DECAY, DROPOUT = 7, 48, 3e-3, 0.1, 0.25
UNSPELT = 0.15
"""The share of words whose spelling is scrambled, as an unknown word's is."""
STORIES, PROSE, RISKS, TALK = 800, 700, 600, 3000
"""How many ordinary sentences are shown as no request: of each language, but for the English talk."""
MOST_COPIES = 4
"""A message that is written again and again, such as "forget that", is shown up to so many times."""

_SLOT = re.compile(r"ABOUT|THING|FACT|COUNT")
_NAMED = re.compile(r"<(.*?)>")


class Message(NamedTuple):
    text: str
    """The words that name the subject stand between < and >."""
    language: Language
    label: str


class Encoded(NamedTuple):
    span: Span
    label: int
    marks: list[bool]


class Writer:
    """Puts one language's sentences together as a patient might type them."""

    def __init__(self, language: Language) -> None:
        self._language, self._random = language, Random(SEED)
        self._sentences = [each for each in read_sentences("forget") if each.language == language]
        self._parts: dict[str, list[str]] = defaultdict(list)
        for each in self._sentences:
            if each.labels == ("part",):
                self._parts[each.note].append(each.text)
        self._comments = self._parts["remark"] + 3 * self._parts["interjection"]
        events = [each for each in read_sentences("events") if each.language == language]
        self._stories = [each.text for each in events]
        self._secrets = [each.text for each in events if each.labels != (SMALL_TALK,)]

    def messages(self, data: Path) -> Iterator[Message]:
        for sentence in self._sentences:
            if sentence.labels != ("part",):
                # A frame's draws are many already, but the shortest are the hardest to tell apart.
                draws = 3 if sentence.free else 1
                for _ in range(2 * draws if len(sentence.text.split()) <= 4 else draws):
                    yield from self._variants(sentence)
        sample = self._random.sample
        for remark in 2 * self._parts["remark"]:
            yield self._message(REMARK, *sample(self._comments, self._random.choice((0, 0, 1))), remark)
        risks = [each.text for each in read_sentences("risk") if each.language == self._language]
        ordinary = sample(read_prose(data, self._language), PROSE) + sample(risks, RISKS)
        ordinary += sample(_talk(data), TALK) if self._language == "en" else []
        for text in (
            *ordinary,
            *sample(self._stories, STORIES),
            *self._parts["interjection"],
            *self._parts["fact"],
        ):
            # A story with a remark after it must not pass for a secret with a request after it.
            yield self._message(NO_REQUEST, *(self._secret() if self._random.random() < 0.25 else ()), text)

    def _variants(self, sentence: Sentence) -> Iterator[Message]:
        label, chance = sentence.labels[0], self._random.random
        text = self._filled(sentence.text, named=label in ("subject", "several", "those"))
        if chance() < (0.6 if label == NO_REQUEST else 0.8):
            yield self._message(label, text)
        if chance() < (0.4 if label == NO_REQUEST else 0.8):
            before, after = self._random.choice(((1, 0), (1, 0), (2, 0), (0, 1), (0, 1), (1, 1)))
            comments = self._random.sample(self._comments, before + after)
            yield self._message(label, *comments[:before], text, *comments[before:])
        # A reply about the deletion must not take the place of a reply to a story.
        if label == STATUS:
            return
        if chance() < 0.15:
            yield self._message(label, text, self._random.choice(self._stories))
        if chance() < (0.5 if label == "that" else 0.15) and label != "those":
            # After a secret in the same message, "forget that" means this message.
            comments = self._random.sample(self._comments, self._random.choice((0, 0, 1)))
            yield self._message("this" if label == "that" else label, *self._secret(), *comments, text)

    def _secret(self) -> list[str]:
        if self._random.random() < 0.25:
            return [self._random.choice(self._parts["fact"])]
        return self._random.sample(self._secrets, self._random.choice((1, 1, 1, 1, 2, 4)))

    def _filled(self, text: str, *, named: bool) -> str:
        def fill(slot: re.Match[str]) -> str:
            part = self._random.choice(self._parts[slot[0].lower()])
            if slot[0] == "FACT" and self._random.random() < 0.3:
                part = self._random.choice(self._secrets).rstrip(".")
            part = self._filled(part, named=False)
            return f"<{part}>" if named else part

        return _SLOT.sub(fill, text)

    def _message(self, label: str, *parts: str) -> Message:
        """In full sentences, with commas, or as one careless run of words."""
        style = self._random.random()
        if style < 0.4:
            text = " ".join(part[0].upper() + part[1:] + ("" if part[-1] in ".?!" else ".") for part in parts)
        elif style < 0.65:
            text = ", ".join(part.rstrip(".") for part in parts)
        else:
            text = re.sub(r"[.,;:!?¿¡'’]", "", fold(" ".join(parts)))
            if self._random.random() < 0.25 and (words := re.findall(r"[a-z]{5,}", text)):
                word = self._random.choice(words)
                dropped = self._random.randrange(1, len(word))
                text = text.replace(word, word[:dropped] + word[dropped + 1 :], 1)
        return Message(text, self._language, label)


def training_messages(data: Path) -> list[Message]:
    """Any that happens to have the words of a check message is left out."""
    checked = {_letters(each.text) for each in read_sentences("forget_check")}
    written = Counter(each for one in LANGUAGES for each in Writer(one).messages(data))
    unchecked = [each for each in written if _letters(each.text) not in checked | {""}]
    return [each for each in unchecked for _ in range(min(written[each], MOST_COPIES))]


def _talk(data: Path) -> list[str]:
    """Sentences that people wrote to therapists, and short turns of consultations."""
    posts = (post for _, turns in read_talk(data, "counsel-chat") for _, post in turns)
    texts = [text for post in posts for text in re.split(r"(?<=[.?!])\s+", post)]
    texts += (text for _, turns in read_talk(data, "mts-dialog") for _, text in turns)
    return [text for text in dict.fromkeys(texts) if 0 < len(text.split()) <= 25]


def _letters(text: str) -> str:
    return re.sub(r"\W", "", fold(text))


def encode(message: Message) -> Encoded:
    named = _NAMED.search(message.text) if message.label != NO_REQUEST else None
    start, end = (named.start(), named.end() - 2) if named else (0, 0)
    parse = parse_one((_NAMED.sub(r"\1", message.text), message.language))
    marks = [start <= word.start < end for word in parse.words]
    return Encoded(span_of(parse, 0, len(parse.words)), FORGET_LABELS.index(message.label), marks)


def fit(examples: Sequence[Encoded]) -> Tagger:
    torch.manual_seed(SEED)
    torch.set_flush_denormal(True)
    random, tagger = Random(SEED), Tagger(len(FORGET_LABELS), DROPOUT)
    batches = [batch for _ in range(EPOCHS) for batch in _batches(examples, random)]
    optimiser = torch.optim.AdamW(tagger.parameters(), RATE, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=len(batches), pct_start=0.1)
    for batch in batches:
        optimiser.zero_grad()
        torch.autograd.backward(_loss(tagger, batch))
        optimiser.step()
        schedule.step()
    return tagger.eval()


def _batches(examples: Sequence[Encoded], random: Random) -> list[list[Encoded]]:
    """One epoch. The messages of a batch have the same number of words, so none is padded."""
    ordered = sorted(random.sample(examples, len(examples)), key=lambda each: len(each.marks))
    alike = [list(group) for _, group in groupby(ordered, key=lambda each: len(each.marks))]
    batches = [group[first : first + BATCH] for group in alike for first in range(0, len(group), BATCH)]
    return random.sample(batches, len(batches))


def _loss(tagger: Tagger, batch: Sequence[Encoded]) -> torch.Tensor:
    vectors = torch.from_numpy(np.stack([each.span.vectors for each in batch]))
    keys = torch.from_numpy(np.stack([each.span.keys for each in batch]))
    scrambled = torch.rand(keys.shape[:2])[..., None] < UNSPELT
    scores, marks = tagger(vectors, torch.where(scrambled, torch.randint_like(keys, SPELLING_BUCKETS), keys))
    labels = torch.tensor([each.label for each in batch])
    wanted = torch.tensor([each.marks for each in batch], dtype=torch.float32)
    loss = functional.cross_entropy(scores, labels, label_smoothing=0.02)
    # A batch of a rare length is small, and must not count as much as a full one.
    return (loss + 2 * functional.binary_cross_entropy_with_logits(marks, wanted)) * len(batch) / BATCH


def is_held_out(sentence: Sentence) -> bool:
    """Half of the check messages. Only the other half's errors may be read while the head is improved."""
    return zlib.crc32(sentence.text.encode()) % 2 == 0


def understood(sentence: Sentence) -> str:
    """The label that the shipped head gives."""
    request = read_request(parse_one((sentence.text, sentence.language)))
    return request.scope if request.probability >= ReplySettings().sure_request else NO_REQUEST


def report(name: str, sentences: Sequence[Sentence]) -> None:
    pairs = [(each.labels[0], understood(each)) for each in sentences]
    requests = [(wanted, found) for wanted, found in pairs if wanted != NO_REQUEST]
    others = [found for wanted, found in pairs if wanted == NO_REQUEST]
    recognised = sum(found != NO_REQUEST for _, found in requests)
    print(
        f"{name}: of {len(requests)} requests, {recognised} recognised",
        f"and {sum(found == wanted for wanted, found in requests)} with the right scope;",
        f"of {len(others)} look-alikes, {sum(found != NO_REQUEST for found in others)} taken for requests",
    )


def build(data: Path) -> None:
    messages = training_messages(data)
    encoded = {message: encode(message) for message in dict.fromkeys(messages)}
    save_weights(FORGET_HEAD, fit([encoded[message] for message in messages]).state_dict())
    checks = read_sentences("forget_check")
    report("tuned on", [each for each in checks if not is_held_out(each)])
    report("held out", [each for each in checks if is_held_out(each)])
