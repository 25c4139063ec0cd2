"""Trains the antecedent ranker on the labelled sessions: `python -m training --data FOLDER antecedents`.

Each session is read as the product reads it, and a choice that falls on the subject of a labelled fact is an
example. What is mentioned lately depends on the ranker's own earlier choices, so the sessions are read once
with a ranker that takes the latest candidate, and again with the one that this trains.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch
from rich.progress import track
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from graphcore.extract.antecedents import FEATURES, NOBODY, RANKER, SPEAKER, STRANGER, Choice, ranker_weights
from graphcore.extract.run_on import Parser
from graphcore.language.analyser import load_analyser
from graphcore.language.settings import LanguageSettings
from graphcore.model.graph import Graph
from graphcore.model.personal import Entity
from graphcore.model.text import fold
from graphcore.model.truth import Profile, Turn
from graphcore.pipeline.derive import read_turn
from graphcore.settings import Settings
from training import sessions
from training.sessions import Fact, Session, read_sessions
from training.weights import save_weights

SEED = 7
ROUNDS, HIDDEN, EPOCHS, BATCH, RATE, DECAY = 2, 32, 60, 128, 1e-2, 0.5
WORDS_A_FACT = 60
"""A session with fewer facts about other people than one in so many words is not worth parsing."""
START = datetime(2026, 1, 7, tzinfo=UTC)


class Example(NamedTuple):
    features: Tensor
    right: Tensor
    """For each row, whether it is right. A person who has two entities has two such rows."""


class Ranker(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Linear(len(FEATURES), HIDDEN)
        self.score = nn.Linear(HIDDEN, 1, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        scores: Tensor = self.score(self.hidden(features).relu())
        return scores[..., 0]


def latest_first() -> Ranker:
    """A ranker that needs no training: it takes the candidate who was mentioned last."""
    ranker = Ranker().requires_grad_(False)
    for weights in ranker.parameters():
        weights.zero_()
    ranker.hidden.weight[0, [FEATURES.index("rivals"), FEATURES.index("is_stranger")]] = 1
    ranker.score.weight[0, 0] = -3
    return ranker


def examples_of(session: Session, parser: Parser) -> Iterator[Example]:
    graph, settings = Graph(Profile("patient", language=session.language)), Settings(strict=True)
    parses = {str(number): parser(text, session.language) for number, (_, text) in enumerate(session.turns)}
    for number, (role, text) in enumerate(session.turns):
        turn = Turn(str(number), text, START + timedelta(seconds=15 * number), number, role)
        graph.put([turn])
        parts = read_turn(graph, turn, parses.get, settings).parts
        choices = [choice for _, extraction in parts for choice in extraction.choices]
        for fact in (fact for fact in session.facts if fact.turn == number):
            choice = next((one for one in choices if _is_subject_of(fact, one)), None)
            if choice and any(right := _right_rows(choice, fact, session)):
                yield Example(torch.from_numpy(choice.features), torch.tensor(right))


def _is_subject_of(fact: Fact, choice: Choice) -> bool:
    """Whether the choice is of the fact's own subject, and not that of a clause further inside it."""

    def is_inside(start: int) -> bool:
        return fact.start <= start < fact.end

    word = choice.word
    predicate = word.head if word.head and word.rel in ("nsubj", "aux", "cop") else word
    return is_inside(word.word.start) and not (predicate.head and is_inside(predicate.head.word.start))


def _right_rows(choice: Choice, fact: Fact, session: Session) -> list[bool]:
    """The labels name only the people of the life, so "nobody" also covers a passer-by or a celebrity."""
    if isinstance(fact.subject, int):
        right = [_is_called(one, session.people[fact.subject]) for one in choice.candidates]
        wanted = None if any(right) else STRANGER
    elif fact.subject == sessions.SPEAKER:
        right, wanted = [False] * len(choice.candidates), SPEAKER
    else:
        right = [
            NOBODY not in choice.options and not any(_is_called(one, names) for names in session.people)
            for one in choice.candidates
        ]
        wanted = NOBODY if NOBODY in choice.options else STRANGER
    return [option == wanted for option in choice.options] + right


def _is_called(entity: Entity, names: Sequence[str]) -> bool:
    """Whether one of its names is part of a labelled one, or the reverse: "teacher" and "maths teacher"."""
    own, labelled = ([set(fold(name).split()) for name in group] for group in (entity.aliases, names))
    return any(one <= other or other <= one for one in own for other in labelled)


def fit(examples: Sequence[Example]) -> Ranker:
    torch.manual_seed(SEED)
    ranker = Ranker()
    features, right = (pad_sequence([*parts], batch_first=True) for parts in zip(*examples, strict=True))
    present = pad_sequence([torch.ones_like(one.right) for one in examples], batch_first=True)
    optimiser = torch.optim.AdamW(ranker.parameters(), weight_decay=DECAY)
    for epoch in range(EPOCHS):
        optimiser.param_groups[0]["lr"] = RATE * (1 - epoch / EPOCHS)
        for batch in torch.split(torch.randperm(len(examples)), BATCH):
            scores = ranker(features[batch]).masked_fill(~present[batch], -1e4).log_softmax(-1)
            loss = -scores.masked_fill(~right[batch], -1e4).logsumexp(-1).mean()
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
    return ranker


def training_sessions(data: Path) -> list[Session]:
    def tells_of_others(session: Session) -> bool:
        facts = sum(isinstance(fact.subject, int) for fact in session.facts)
        return facts * WORDS_A_FACT >= sum(len(text.split()) for _, text in session.turns)

    return [session for session in read_sessions(data) if not session.held_out and tells_of_others(session)]


def train(labelled: Sequence[Session], parser: Parser) -> None:
    _ship(latest_first())
    for number in range(1, ROUNDS + 1):
        reading = track(labelled, f"Reading, round {number}")
        examples = [example for session in reading for example in examples_of(session, parser)]
        print(f"{len(examples)} examples", flush=True)
        _ship(fit(examples))


def _ship(ranker: Ranker) -> None:
    save_weights(RANKER, ranker.state_dict())
    ranker_weights.cache_clear()


def build(data: Path) -> None:
    train(training_sessions(data), cache(load_analyser(LanguageSettings(device="cpu")).parse))
