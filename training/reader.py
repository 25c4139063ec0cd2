"""Trains the reader that answers questions: `python -m training --data FOLDER reader`.

It learns first from public questions on Wikipedia, and then from the model-labelled questions on
conversations. benchmarks/accuracy/answers.py measures it on the conversations that are held out.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import sqrt
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from graphcore.language.files import PUBLISHED_READER, encoder_folder, read_reader, read_subword_table
from graphcore.language.networks import Reader, trained_weights
from graphcore.language.reading import QUESTION, READER_NETWORK, YES
from graphcore.language.settings import ENCODER, READER
from graphcore.language.subwords import Splitter
from graphcore.model.claims import CHANGES, FIELDS, STATES
from graphcore.model.vectors import WIDTH
from graphcore.search.excerpts import Split
from training.histories import read_histories
from training.reader_examples import Example, draw_conversations, draw_wikipedia, wikipedia
from training.sessions import SPEAKER
from training.weights import save_weights

SEED = 15
SUBWORDS_A_BATCH, SUBWORDS_A_STEP = 320, 1300
"""A batch holds texts of one length, since the network takes no padding. A step takes several batches."""
WIKIPEDIA_RATES = (1e-3, 1e-3)
CONVERSATION_RATES = ((1e-3, 1e-3), (1e-3, 1e-3), (1e-3, 7e-4), (7e-4, 0.0))
"""For each epoch, the learning rate at even intervals from its start to its end."""
WARM_UP_STEPS = 30
CLAIM_LABELS: tuple[Sequence[object], ...] = (FIELDS, STATES, CHANGES, (False, True))
"""A head that is not shipped learns each claim's field, state and change, and whether it is the patient's.
A text has one question but several claims, so they teach more quickly whose a value is and if it holds."""
CLAIM_WEIGHT = 0.15


class Trainer:
    def __init__(self) -> None:
        folder = encoder_folder(READER, PUBLISHED_READER)
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.network = Reader()
        published = {key: torch.from_numpy(array) for key, array in read_reader(folder).items()}
        self.network.load_state_dict(self.network.state_dict() | published)
        self.network.to(self.device)
        self.split: Split = lru_cache(maxsize=50_000)(Splitter(encoder_folder(ENCODER)).split)
        self._table = read_subword_table(folder, PUBLISHED_READER)
        self.claim_head = nn.Linear(WIDTH, sum(map(len, CLAIM_LABELS))).to(self.device)
        self._trained = [*trained_weights(self.network).values(), *self.claim_head.parameters()]
        self.optimiser = torch.optim.AdamW(self._trained, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        self.steps_taken = 0

    def epoch(self, examples: Iterable[Example], rates: Sequence[float], random: Random) -> None:
        steps, losses = _steps(examples, random), []
        for number, step in enumerate(steps, start=1):
            self.steps_taken += 1
            rate = np.interp(number - 1, np.linspace(0, len(steps), len(rates)), rates)
            self.optimiser.param_groups[0]["lr"] = float(rate) * min(1, self.steps_taken / WARM_UP_STEPS)
            losses.append(self.step(step))
            if number % 100 == 0:
                print(f"step {number} of {len(steps)}: loss {fmean(losses[-100:]):.3f}", flush=True)

    def step(self, batches: Sequence[Sequence[Example]]) -> float:
        self.optimiser.zero_grad()
        total = 0.0
        for batch in batches:
            subwords = torch.from_numpy(self._table[np.stack([one.excerpt.ids for one in batch])])
            sources = torch.from_numpy(np.stack([one.excerpt.sources for one in batch]))
            states = self.network.encode(subwords.to(self.device), sources.to(self.device))
            outputs = [one.cpu() for one in self.network.score(states)]
            loss = torch.stack([_loss(*one) for one in zip(batch, *outputs, strict=True)]).sum()
            on_claims = sum(map(_claim_loss, batch, self.claim_head(states).cpu()))
            torch.autograd.backward((loss + CLAIM_WEIGHT * on_claims) / sum(map(len, batches)))
            total += loss.item()
        nn.utils.clip_grad_norm_(self._trained, 1.0)
        self.optimiser.step()
        return total / sum(map(len, batches))


def _steps(examples: Iterable[Example], random: Random) -> list[list[list[Example]]]:
    by_length, shuffled = defaultdict(list), list(examples)
    random.shuffle(shuffled)
    for example in shuffled:
        by_length[len(example.excerpt.ids)].append(example)
    batches = [
        alike[first : first + size]
        for length, alike in by_length.items()
        for size in [max(1, SUBWORDS_A_BATCH // length)]
        for first in range(0, len(alike), size)
    ]
    random.shuffle(batches)
    size = round(SUBWORDS_A_STEP / fmean(len(batch) * len(batch[0].excerpt.ids) for batch in batches))
    return [batches[first : first + size] for first in range(0, len(batches), size)]


def _loss(example: Example, answered: Tensor, spans: Tensor, labels: Tensor) -> Tensor:
    """On whether there is an answer, on its form, on its words and on whether it is a yes."""
    has_answer = len(example.exact) > 0
    loss = functional.binary_cross_entropy_with_logits(answered, torch.tensor(float(has_answer)))
    of_question = labels[torch.from_numpy(example.excerpt.sources == QUESTION)].mean(dim=0)
    if example.form is not None:
        loss = loss + functional.cross_entropy(of_question[:YES], torch.tensor(example.form)) / 2
    if not has_answer:
        return loss
    whole = spans[torch.from_numpy(example.excerpt.allowed)].logsumexp(dim=0)
    for items in (example.exact, example.near):
        right = torch.stack([spans[torch.from_numpy(item)].logsumexp(dim=0) for item in items])
        loss = loss + (whole - right.mean()) / 3
    if verdict := example.verdict:
        yes = (
            of_question[YES] + labels[torch.from_numpy(verdict.clause), YES].mean() + verdict.odds_by_grammar
        )
        loss = loss + 2 * functional.binary_cross_entropy_with_logits(yes, torch.tensor(float(verdict.yes)))
    return loss


def _claim_loss(example: Example, scores: Tensor) -> Tensor:
    loss = torch.zeros(())
    for subwords, claim in example.claims:
        parts = torch.split(scores[torch.from_numpy(subwords)].mean(dim=0), [*map(len, CLAIM_LABELS)])
        wanted = claim.field, claim.state, claim.change, claim.holder == SPEAKER
        for part, labels, label in zip(parts, CLAIM_LABELS, wanted, strict=True):
            loss = loss - part.log_softmax(dim=0)[labels.index(label)]
    return loss / sqrt(max(1, len(example.claims)))


def build(data: Path) -> None:
    torch.manual_seed(SEED)
    torch.set_flush_denormal(True)
    trainer, random = Trainer(), Random(SEED)
    # Half is enough: after that, the time is better spent on conversations.
    public = list(draw_wikipedia(wikipedia(data), trainer.split, random))
    trainer.epoch(random.sample(public, len(public) // 2), WIKIPEDIA_RATES, random)
    histories = [history for history in read_histories(data) if not history.held_out]
    for rates in CONVERSATION_RATES:
        trainer.epoch(draw_conversations(histories, trainer.split, random), rates, random)
    save_weights(READER_NETWORK, trained_weights(trainer.network))
