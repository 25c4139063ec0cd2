"""Trains the fact tagger on the labelled sessions: `python -m training --data FOLDER facts`."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from rich.progress import track
from torch import Tensor
from torch.nn import functional

from graphcore.extract.tagger import (
    BUCKETS,
    COLUMNS,
    CONTEXT_WORDS,
    FACT_TAGGER,
    KEYS,
    OUTPUTS,
    STATUSES,
    WORD_KEYS,
    Said,
    word_keys,
)
from graphcore.language.analyser import load_analyser
from graphcore.language.networks import WordTagger
from graphcore.language.settings import LanguageSettings
from graphcore.model.parse import Language, Parse
from graphcore.model.text import fold
from graphcore.model.vectors import WIDTH
from training.disfluency import disfluent
from training.sessions import NOBODY, SPEAKER, Fact, Session, read_sessions
from training.weights import save_weights

SEED = 7
EPOCHS, RATE, DECAY, DROPOUT = 6, 3e-3, 0.05, 0.25
WORDS_A_BATCH = 1500
WARM_UP, COOLING = 0.03, 0.6
"""The shares of the training over which the rate rises, and falls to zero."""
UNKNOWN_WORDS = 0.3
"""The share of words whose spelling is hidden, so that the tagger learns to cope with new ones."""
NO_CONTEXT = 0.05
"""The share of turns that are read as if they opened a conversation."""
LOSS_WEIGHTS = {
    "span": 1.0, "worth": 0.3, "status": 0.6, "subject": 0.5, "event": 0.5, "new_episode": 0.3, "person": 2.0,
}  # fmt: skip
LONGEST_TURN = 400

Parser = Callable[[str, Language], Parse]


class Encoded(NamedTuple):
    """A whole session, a row a word, after `LONGEST_TURN + CONTEXT_WORDS` rows of padding."""

    vectors: Tensor
    keys: Tensor
    allowed: Tensor
    """Which outputs would be right. Where nothing is known of a judgement, all of its outputs are."""


class Example(NamedTuple):
    """The rows of one of the patient's turns."""

    session: Encoded
    first: int
    end: int


def new_tagger(dropout: float = 0.0) -> WordTagger:
    return WordTagger(BUCKETS, sum(map(len, OUTPUTS.values())), dropout)


def encode(session: Session, parser: Parser) -> list[Example]:
    padding = LONGEST_TURN + CONTEXT_WORDS
    parses = [parser(text, session.language) for _, text in session.turns]
    keys = [(0,) * KEYS] * padding
    turns = []
    for (role, _), parse in zip(session.turns, parses, strict=True):
        first = len(keys)
        is_patients = role == "patient"
        keys += word_keys(Said(parse, is_patients))
        if is_patients:
            turns += [
                (start, min(start + LONGEST_TURN, len(keys)))
                for start in range(first, len(keys), LONGEST_TURN)
            ]
    packed = bytearray(padding * 2 * WIDTH) + b"".join(parse.vectors for parse in parses)
    allowed = np.concatenate([_anything(padding), *_labels(session, parses)])
    encoded = Encoded(
        torch.frombuffer(packed, dtype=torch.float16).view(-1, WIDTH),
        torch.tensor(keys, dtype=torch.int16),
        torch.from_numpy(allowed),
    )
    return [Example(encoded, first, end) for first, end in turns]


def _anything(words: int) -> np.ndarray:
    return np.ones((words, sum(map(len, OUTPUTS.values()))), dtype=bool)


def _labels(session: Session, parses: Sequence[Parse]) -> Iterator[np.ndarray]:
    """For each turn, the outputs that would be right for each of its words."""
    names = {fold(word) for person in session.people for name in person for word in _naming_words(name)}
    last_event = ""
    for number, parse in enumerate(parses):
        allowed = _anything(len(parse.words))
        _allow(allowed, range(len(allowed)), span="outside", person="no")
        nouns = (
            index for index, word in enumerate(parse.words) if word.upos in ("NOUN", "PROPN", "X", "ADJ")
        )
        _allow(allowed, [index for index in nouns if fold(parse.words[index].text) in names], person="yes")
        for fact in sorted(
            (fact for fact in session.facts if fact.turn == number), key=lambda one: one.start
        ):
            words = [
                index
                for index, word in enumerate(parse.words)
                if word.start < fact.end and word.end > fact.start
            ]
            _allow(allowed, words, span="inside", worth=fact.worth, subject=_subject(fact))
            _allow(allowed, words[:1], span="begins")
            _allow(allowed, words, event="yes" if fact.event else "no")
            allowed[words, COLUMNS["status"]] = [status in fact.status for status in STATUSES]
            if fact.event:
                _allow(allowed, words, new_episode="no" if fact.event == last_event else "yes")
                last_event = fact.event
        yield allowed


def _naming_words(name: str) -> list[str]:
    """The words of a short name, and the first and last of a description such as "lady next door"."""
    words = name.split()
    return words if len(words) <= 2 else [words[0], *(word for word in words[1:] if word.istitle())]


def _allow(allowed: np.ndarray, words: Sequence[int], **values: str) -> None:
    for name, value in values.items():
        allowed[list(words), COLUMNS[name]] = [one == value for one in OUTPUTS[name]]


def _subject(fact: Fact) -> str:
    return "speaker" if fact.subject == SPEAKER else "other" if fact.subject == NOBODY else "person"


def fit(examples: Sequence[Example], epochs: int = EPOCHS) -> WordTagger:
    torch.manual_seed(SEED)
    random, tagger = Random(SEED), new_tagger(DROPOUT).train()
    optimiser = torch.optim.AdamW(tagger.parameters(), betas=(0.9, 0.98), weight_decay=DECAY, fused=True)
    for epoch in range(epochs):
        began, total, batches = time.monotonic(), 0.0, _batches(examples, random)
        for step, batch in enumerate(batches, start=1):
            done = (epoch + step / len(batches)) / epochs
            optimiser.param_groups[0]["lr"] = RATE * min(done / WARM_UP, 1, (1 - done) / COOLING)
            loss = _loss(tagger, batch)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(tagger.parameters(), 2.0, foreach=True)
            optimiser.step()
            total += loss.item()
        seconds = time.monotonic() - began
        print(f"Epoch {epoch + 1}/{epochs}: loss {total / len(batches):.3f}, {seconds:.0f} s", flush=True)
    return tagger.eval()


def _batches(examples: Sequence[Example], random: Random) -> list[list[Example]]:
    """Turns of about the same length go together."""
    batches: list[list[Example]] = [[]]
    for example in sorted(examples, key=lambda one: (one.end - one.first) * random.uniform(0.9, 1.1)):
        if len(batches[-1]) * (CONTEXT_WORDS + example.end - example.first) > WORDS_A_BATCH:
            batches.append([])
        batches[-1].append(example)
    random.shuffle(batches)
    return batches


def _loss(tagger: WordTagger, batch: Sequence[Example]) -> Tensor:
    """A shorter turn is given more of the words before it, so that none needs padding."""
    lengths = torch.tensor([example.end - example.first for example in batch])
    rows = CONTEXT_WORDS + int(lengths.max())
    windows = ([part[end - rows : end] for part in session] for session, _, end in batch)
    vectors, keys, allowed = (torch.stack(parts) for parts in zip(*windows, strict=True))
    in_turn = torch.arange(rows) >= rows - lengths[:, None]
    heard = (in_turn | (torch.rand(len(batch), 1) > NO_CONTEXT))[..., None]
    keys = keys.long() * heard
    keys[..., :WORD_KEYS] *= torch.rand(len(batch), rows, 1) > UNKNOWN_WORDS
    scores = tagger(vectors.float() * heard, keys)
    scores, allowed = scores[in_turn].float(), allowed[in_turn]
    loss = torch.zeros(())
    for name, columns in COLUMNS.items():
        right = functional.log_softmax(scores[:, columns], -1).masked_fill(~allowed[:, columns], -1e4)
        loss -= LOSS_WEIGHTS[name] * right.logsumexp(-1).sum()
    return loss / (WORDS_A_BATCH / 2)


def training_sessions(data: Path) -> list[Session]:
    """The sessions that are not held out, and disfluent copies of half of those written for the project."""
    sessions = [session for session in read_sessions(data) if not session.held_out]
    written = [one for one in sessions if one.id.startswith(f"{one.language}/")]
    return sessions + [disfluent(one, Random(one.id)) for one in written[::2]]


def build(data: Path) -> None:
    parser = cache(load_analyser(LanguageSettings(device="cpu")).parse)
    sessions = track(training_sessions(data), "Parsing")
    examples = [example for session in sessions for example in encode(session, parser)]
    save_weights(FACT_TAGGER, fit(examples).state_dict())
