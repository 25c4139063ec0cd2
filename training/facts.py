"""Trains the fact tagger on the labelled sessions and histories: `python -m training --data FOLDER facts`."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple
from zlib import crc32

import numpy as np
import torch
from rich.progress import track
from torch import Tensor
from torch.nn import functional

from graphcore.extract.settings import CONTEXT_WORDS
from graphcore.extract.tagger import (
    BUCKETS,
    COLUMNS,
    FACT_TAGGER,
    KEYS,
    OUTPUTS,
    WORD_KEYS,
    Said,
    word_keys,
)
from graphcore.language.analyser import load_analyser
from graphcore.language.networks import WordTagger
from graphcore.language.settings import LanguageSettings
from graphcore.model.parse import Language, Parse
from graphcore.model.vectors import WIDTH
from training.disfluency import disfluent
from training.histories import read_histories
from training.sessions import HELD_OUT_ONE_IN, Session, read_sessions
from training.splicing import Splicer
from training.weights import save_weights
from training.word_labels import Conversation, anything, word_labels

SEED = 7
EPOCHS, RATE, DECAY, DROPOUT = 8, 3e-3, 0.05, 0.25
WORDS_A_BATCH = 1500
SHORTEST_COUNTED = 20
"""In rows. A shorter turn takes up this much of a batch, so that such batches are not few."""
WARM_UP, COOLING = 0.03, 0.6
"""The shares of the training over which the rate rises, and falls to zero."""
UNKNOWN_WORDS = 0.3
"""The share of words whose spelling is hidden, so that the tagger learns to cope with new ones."""
NO_CONTEXT = 0.05
"""The share of turns that are read as if they opened a conversation."""
LOSS_WEIGHTS = {
    "span": 1.0, "worth": 0.3, "status": 0.6, "subject": 0.5, "event": 0.5, "new_episode": 0.3, "person": 2.0,
    "value": 2.5, "amount": 2.0, "field": 1.5, "state": 1.5, "change": 1.0, "holder": 1.0,
}  # fmt: skip
LONGEST_TURN = 400
SPLICED = 250
"""So many sessions are put together from the turns of others."""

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
    earliest: int
    """The first row that may be read with it: another day's words are not."""
    asked_from: int
    """The first row of the listener's turn just before it, or else `first`."""

    @property
    def rows(self) -> int:
        """How many rows the product would read for it."""
        return self.end - max(self.earliest, self.first - CONTEXT_WORDS)


def new_tagger(dropout: float = 0.0) -> WordTagger:
    return WordTagger(BUCKETS, sum(map(len, OUTPUTS.values())), dropout)


def encode(conversation: Conversation, parser: Parser) -> list[Example]:
    session, days, padding = conversation.session, conversation.days, LONGEST_TURN + CONTEXT_WORDS
    parses = [parser(text, session.language) for _, text in session.turns]
    keys = [(0,) * KEYS] * padding
    turns, earliest, asked_from = [], padding, padding
    for number, ((role, _), parse) in enumerate(zip(session.turns, parses, strict=True)):
        first = len(keys)
        if days and days[number] != days[number - 1]:
            earliest = asked_from = first
        keys += word_keys(Said(parse, role == "patient"))
        if role == "patient":
            turns += [
                (
                    start,
                    min(start + LONGEST_TURN, len(keys)),
                    earliest,
                    asked_from if start == first else start,
                )
                for start in range(first, len(keys), LONGEST_TURN)
            ]
        asked_from = len(keys) if role == "patient" else first
    packed = bytearray(padding * 2 * WIDTH) + b"".join(parse.vectors for parse in parses)
    encoded = Encoded(
        torch.frombuffer(packed, dtype=torch.float16).view(-1, WIDTH),
        torch.tensor(keys, dtype=torch.int16),
        torch.from_numpy(np.concatenate([anything(padding), *word_labels(conversation, parses)])),
    )
    return [Example(encoded, *turn) for turn in turns]


def fit(examples: Sequence[Example], epochs: int = EPOCHS) -> WordTagger:
    torch.manual_seed(SEED)
    torch.set_flush_denormal(True)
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
    for example in sorted(examples, key=lambda one: one.rows * random.uniform(0.9, 1.1)):
        if len(batches[-1]) * max(example.rows, SHORTEST_COUNTED) > WORDS_A_BATCH:
            batches.append([])
        batches[-1].append(example)
    random.shuffle(batches)
    return batches


def _loss(tagger: WordTagger, batch: Sequence[Example]) -> Tensor:
    """A shorter turn is given more of the words before it, so that none needs padding."""
    first, end, earliest, asked_from = torch.tensor([example[1:] for example in batch]).T[..., None]
    rows = max(example.rows for example in batch)
    windows = ([part[one.end - rows : one.end] for part in one.session] for one in batch)
    vectors, keys, allowed = (torch.stack(parts) for parts in zip(*windows, strict=True))
    places = end - rows + torch.arange(rows)
    heard = places >= torch.where(torch.rand(len(batch), 1) > NO_CONTEXT, earliest, first)
    scored, heard = heard & (places >= asked_from), heard[..., None]
    keys = keys.long() * heard
    keys[..., :WORD_KEYS] *= torch.rand(len(batch), rows, 1) > UNKNOWN_WORDS
    scores = tagger(vectors.float() * heard, keys)
    scores, allowed = scores[scored].float(), allowed[scored]
    loss = torch.zeros(())
    for name, columns in COLUMNS.items():
        right = functional.log_softmax(scores[:, columns], -1).masked_fill(~allowed[:, columns], -1e4)
        loss -= LOSS_WEIGHTS[name] * right.logsumexp(-1).sum()
    return loss / (WORDS_A_BATCH / 2)


def training_conversations(data: Path) -> list[Conversation]:
    """Those that are not held out, disfluent copies of half of the project's own, and some spliced ones."""
    sessions = [session for session in read_sessions(data) if not session.held_out]
    histories = {history.id: history for history in read_histories(data) if not history.held_out}
    labelled = [
        Conversation(one, told.claims if (told := histories.get(one.id)) else None) for one in sessions
    ]
    labelled += [
        Conversation(Session(one.id, one.language, one.turns, [], []), one.claims, False, one.days)
        for one in histories.values()
        if one.days
    ]
    own = [
        one for one in labelled if one.session.id[:3] in (f"{one.session.language}{mark}" for mark in "/-")
    ]
    retyped = [
        disfluent(one, Random(one.session.id))
        for one in own
        if crc32(one.session.id.encode()) // HELD_OUT_ONE_IN % 2
    ]
    splicer, random = Splicer(sessions), Random(SEED)
    return [*labelled, *retyped, *(Conversation(splicer.session(random)) for _ in range(SPLICED))]


def build(data: Path) -> None:
    parser = cache(load_analyser(LanguageSettings(device="cpu")).parse)
    conversations = track(training_conversations(data), "Parsing")
    examples = [example for conversation in conversations for example in encode(conversation, parser)]
    parser.cache_clear()
    save_weights(FACT_TAGGER, fit(examples).state_dict())
