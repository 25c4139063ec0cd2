"""Trains the head that judges which standing fact a question asks for. The `search` step runs it.

A labelled question asks for a fact if its answer is the words of a labelled claim. The plain questions in
training/sentences/questions are added, since the labelled ones seldom ask in the simplest way.
"""

from collections.abc import Callable, Iterable, Iterator
from random import Random
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, relu

from graphcore.model.claims import FIELDS, Field
from graphcore.model.parse import Language, Parse
from graphcore.model.text import fold
from graphcore.model.vectors import WIDTH
from graphcore.search.asked_fact import ASPECTS, Aspect
from graphcore.search.expected_answer import question_features
from training.histories import History, LabelledClaim, Place, Question
from training.labelled import carelessly, read_sentences

SEED = 15
HIDDEN, DROPOUT, EPOCHS, BATCH, RATE, DECAY = 128, 0.2, 25, 128, 3e-3, 0.05
SCALE = 10.0
"""The vectors have length 1, which is too short for quick learning. The scale is folded into the weights."""
PLAIN_DRAWN, CARELESS = 0.7, 0.25
"""The share of the plain questions that is used, and the share of those that is typed carelessly."""
STEM = 4
"""In letters."""
IGNORED = -100

Fact = tuple[Field, Aspect]


class Example(NamedTuple):
    text: str
    language: Language
    fact: Fact | None


def labelled(histories: Iterable[History]) -> Iterator[Example]:
    """A question with no answer is left out: it may well ask for a fact that was never told."""
    for history in histories:
        for question in (one for one in history.questions if one.kind != "none" and one.places):
            facts = [
                (claim, fact) for claim in history.claims if (fact := _fact_asked(history, question, claim))
            ]
            # "Is she still at the mill?" gets its "no" from her new job, and yet asks whether a job holds.
            clear = [
                fact
                for claim, fact in facts
                if question.kind not in ("yes", "no") or _names(history, question, claim)
            ]
            if clear or not facts:
                yield Example(question.text, history.language, next(iter(clear), None))


def _fact_asked(history: History, question: Question, claim: LabelledClaim) -> Fact | None:
    is_birthplace = claim.field == "born" and history.text(claim.words)[:1].isupper()
    if is_birthplace or claim.field == "died" or question.kind == "count" or question.time == "at":
        return None
    if question.kind in ("yes", "no"):
        is_settled = claim.state != "past" and any(_shared(one, claim.words) for one in question.places)
        asks_if_holds = (question.kind == "yes") == (claim.state == "now")
        return (claim.field, "holds" if asks_if_holds else "ended") if is_settled else None
    is_earlier = question.time == "before" or claim.state in ("past", "ended")
    if any(_is_mostly(one, amount) for one in question.places for amount in claim.amounts):
        return claim.field, "earlier_amount" if is_earlier else "amount"
    if any(_is_mostly(one, claim.named_at or claim.words) for one in question.places):
        return claim.field, "earlier_value" if is_earlier else "value"
    return None


def _names(history: History, question: Question, claim: LabelledClaim) -> bool:
    """A substance is taken as named, since it goes by many words."""
    words = fold(history.text(claim.named_at or claim.words)).split()
    return claim.field == "substance" or any(
        word[:STEM] in fold(question.text) for word in words if len(word) >= STEM
    )


def _shared(one: Place, other: Place) -> int:
    return max(0, min(one.end, other.end) - max(one.start, other.start)) * (one.turn == other.turn)


def _is_mostly(answer: Place, words: Place) -> bool:
    return 2 * _shared(answer, words) >= answer.end - answer.start


def plain(random: Random) -> Iterator[Example]:
    for one in read_sentences("questions"):
        if one.free or random.random() < PLAIN_DRAWN:
            text = carelessly(one.text, random) if random.random() < CARELESS else one.text.replace(" ?", "?")
            fact = None if one.note == "other" else msgspec.convert((*one.labels, one.note), Fact)
            yield Example(text, one.language, fact)


def fit(histories: Iterable[History], encode: Callable[[str, Language], Parse]) -> dict[str, Tensor]:
    torch.manual_seed(SEED)
    examples = [*labelled(one for one in histories if not one.held_out), *plain(Random(SEED))]
    inputs = torch.tensor(np.array([question_features(encode(*one[:2])) for one in examples]))
    mean = inputs.mean(dim=0)
    inputs = (inputs - mean) * SCALE
    wanted = torch.tensor([_classes(one.fact) for one in examples])
    sizes = {"asks": 2, "field": len(FIELDS), "aspect": len(ASPECTS)}
    hidden = nn.Linear(2 * WIDTH, HIDDEN)
    layers = nn.ModuleDict(
        {"hidden": hidden} | {name: nn.Linear(HIDDEN, size) for name, size in sizes.items()}
    )
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=DECAY)
    for epoch in range(EPOCHS):
        optimiser.param_groups[0]["lr"] = RATE * (1 - epoch / EPOCHS)
        for batch in torch.split(torch.randperm(len(inputs)), BATCH):
            states = dropout(relu(hidden(dropout(inputs[batch], DROPOUT))), DROPOUT)
            losses = (
                cross_entropy(layers[name](states), classes, ignore_index=IGNORED, reduction="sum")
                for name, classes in zip(sizes, wanted[batch].T, strict=True)
            )
            optimiser.zero_grad()
            torch.autograd.backward(torch.stack(list(losses)).sum())
            optimiser.step()
    with torch.no_grad():
        hidden.weight.mul_(SCALE)
        hidden.bias.sub_(hidden.weight @ mean)
    return dict(layers.state_dict())


def _classes(fact: Fact | None) -> tuple[int, int, int]:
    return (1, FIELDS.index(fact[0]), ASPECTS.index(fact[1])) if fact else (0, IGNORED, IGNORED)
