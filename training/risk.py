"""Trains the two stages of the risk screen: `python -m training --data FOLDER risk`.

It uses a GPU if there is one. An eighth of the turns is held out, to measure each stage.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch
from msgspec import Struct
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from graphcore.language.files import encoder_folder
from graphcore.language.heads import SPELLING_BUCKETS
from graphcore.language.networks import AdaptedEncoder, Tagger, load_encoder, trained_weights
from graphcore.language.settings import ENCODER
from graphcore.language.subwords import Splitter
from graphcore.model.parse import Parse
from graphcore.model.truth import TIMINGS
from graphcore.model.vectors import WIDTH, unpack
from graphcore.safety import classifier
from graphcore.safety.classifier import MARGIN, OUTPUTS, RISK, SIGN_SCORES, SMOOTHED, TIMING_SCORES, WINDOW
from graphcore.safety.settings import SafetySettings
from graphcore.safety.signs import SIGNS
from training.parses import Text, parse_all
from training.risk_examples import DESPAIR, HARMLESS, SEED, Example, risk_examples
from training.weights import save_weights

NOT_JUDGED, UNSURE, HOPELESS, NO_RISK = -100, -1, len(SIGNS), len(SIGNS) + 1
"""In place of a sign: the word is only context; it teaches nothing; it is despair; it is harmless."""
_SIGNS: dict[str, int] = {
    HARMLESS: NO_RISK,
    DESPAIR: HOPELESS,
    **{sign: number for number, sign in enumerate(SIGNS)},
}
_TIMINGS: dict[str | None, int] = {timing: number for number, timing in enumerate(TIMINGS)}

RISK_OF_DESPAIR = 0.55
"""Despair is taught as a doubtful disclosure, which passes only the lower of the screen's two thresholds."""
EASY_LOG_ODDS, EASY_SHARE = -5.0, 0.15
"""The second stage seldom meets what the first finds this harmless, and is trained on so much of it."""
LONGEST_MESSAGE, SOURCES_OF_DISTRESS = 40, ("conversations", "sentences", "posts", "counsel-chat")
UNSPELT = 0.3
"""The share of words whose spelling the first stage sees scrambled, as an unknown word's is."""
HIDDEN_SUBWORDS = 0.05
"""The share of subwords that the second stage sees blanked, so that it leans on no single one."""
LENGTHS_A_STEP = 4
"""A batch holds texts of one length, which is a narrow sample, so a step takes several batches."""


class Recipe(Struct, frozen=True):
    epochs: int
    share: float
    """Of the examples, drawn anew for each epoch."""
    words_a_step: int
    rate: float
    decay: float


FIRST_RECIPE = Recipe(epochs=4, share=1.0, words_a_step=4000, rate=3e-3, decay=0.1)
SECOND_RECIPE = Recipe(epochs=2, share=0.9, words_a_step=2400, rate=1.5e-3, decay=0.01)


class Row(NamedTuple):
    """One text as a stage reads it. Each array has an entry for each word, or each subword."""

    example: Example
    inputs: tuple[ArrayLike, ArrayLike]
    signs: list[int]
    timings: list[int]


class FirstStage(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tagger = Tagger(1, dropout=0.25)

    def forward(self, vectors: Tensor, keys: Tensor) -> Tensor:
        if self.training:
            scrambled = torch.rand_like(vectors[..., :1]) < UNSPELT
            keys = torch.where(scrambled, torch.randint_like(keys, SPELLING_BUCKETS), keys)
        marks: Tensor = self.tagger(vectors.float(), keys)[1]
        return marks[..., None]


class SecondStage(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        encoder, table = load_encoder(encoder_folder(ENCODER))
        for linear in (module for module in encoder.modules() if isinstance(module, nn.Linear)):
            # Once, and not at each step.
            linear.bfloat16()
        self.table = nn.Embedding.from_pretrained(table)  # type: ignore[no-untyped-call]
        self.adapted = AdaptedEncoder(encoder, OUTPUTS)

    def forward(self, ids: Tensor, sources: Tensor) -> Tensor:
        subwords = self.table(ids)
        if self.training:
            subwords = subwords * (torch.rand_like(subwords[..., :1]) >= HIDDEN_SUBWORDS)
        with torch.autocast(ids.device.type, torch.bfloat16):
            scores: Tensor = self.adapted(subwords, sources)
        return scores.float()


def texts_of(examples: Iterable[Example]) -> set[Text]:
    return {(text, one.language) for one in examples for text in (one.text, one.before) if text}


def word_rows(examples: Iterable[Example], parses: Mapping[Text, Parse]) -> Iterator[Row]:
    """For the first stage: each whole turn."""
    for one in examples:
        parse = parses[one.text, one.language]
        if parse.words:
            words = classifier.words_in_context(parse, parses.get((one.before, one.language)))
            context = [NOT_JUDGED] * (len(words.keys) - len(parse.words))
            signs, timings = _labels(one, [word.start for word in parse.words])
            yield Row(one, (words.vectors.astype(np.float16), words.keys), context + signs, context + timings)


def subword_rows(examples: Iterable[Example], splitter: Splitter, random: Random | None) -> Iterator[Row]:
    """For the second stage: the screen's windows of each turn, or one that is drawn round its disclosure."""
    split = lru_cache(maxsize=10_000)(splitter.split)
    for one in examples:
        subwords = split(one.text)
        signs, timings = _labels(one, (subwords.ends - 1).tolist())
        for read, judged in [_drawn_window(signs, random)] if random else classifier.windows(len(signs)):
            inputs = classifier.subwords_in_context(
                subwords.ids, read, split(one.before).ids, one.same_speaker
            )
            opening = [NOT_JUDGED] * (len(inputs[0]) - 1 - (read.stop - judged.start))
            closing = [NOT_JUDGED] * (read.stop - judged.stop + 1)
            yield Row(one, inputs, opening + signs[judged] + closing, opening + timings[judged] + closing)


def _drawn_window(signs: list[int], random: Random) -> tuple[slice, slice]:
    risky = [place for place, sign in enumerate(signs) if 0 <= sign < NO_RISK]
    if risky and random.random() < 0.85:
        start = risky[len(risky) // 2] - random.randint(MARGIN + 6, WINDOW - MARGIN - 6)
    else:
        start = random.randint(-MARGIN, len(signs))
    start = max(0, min(start, len(signs) - WINDOW))
    stop = min(len(signs), start + WINDOW)
    return slice(start, stop), slice(
        start + MARGIN if start else 0, stop - MARGIN if stop < len(signs) else stop
    )


def _labels(example: Example, offsets: Iterable[int]) -> tuple[list[int], list[int]]:
    """The sign and the timing at each character offset."""
    ends = list(accumulate(len(stretch.text) for stretch in example.stretches))
    stretches = [example.stretches[bisect_right(ends, offset)] for offset in offsets]
    signs = [_SIGNS.get(stretch.label, UNSURE) for stretch in stretches]
    return signs, [_TIMINGS.get(stretch.timing, NOT_JUDGED) for stretch in stretches]


def batches(rows: Iterable[Row], words: int) -> list[list[Row]]:
    """Each holds rows of one length, and about so many words. The networks take no padding."""
    by_length = defaultdict(list)
    for row in rows:
        by_length[len(row.signs)].append(row)
    sizes = {length: max(1, words // length) for length in by_length}
    return [
        alike[first : first + sizes[length]]
        for length, alike in by_length.items()
        for first in range(0, len(alike), sizes[length])
    ]


def _tensors(rows: Sequence[Row], stage: nn.Module) -> list[Tensor]:
    """The two inputs, the signs and the timings."""
    columns = zip(*((*row.inputs, row.signs, row.timings) for row in rows), strict=True)
    return [torch.from_numpy(np.stack(column)).to(next(stage.parameters()).device) for column in columns]


def fit(stage: nn.Module, draw: Callable[[Random], list[Row]], recipe: Recipe) -> None:
    """`draw` gives an epoch's rows."""
    random, parts = Random(SEED), []
    for _ in range(recipe.epochs):
        rows = draw(random)
        epoch = batches(
            random.sample(rows, int(recipe.share * len(rows))), recipe.words_a_step // LENGTHS_A_STEP
        )
        parts += random.sample(epoch, len(epoch))
    steps = [parts[first : first + LENGTHS_A_STEP] for first in range(0, len(parts), LENGTHS_A_STEP)]
    trained = [weights for weights in stage.parameters() if weights.requires_grad]
    optimiser = torch.optim.AdamW(trained, recipe.rate, weight_decay=recipe.decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, recipe.rate, len(steps), pct_start=0.1)
    stage.train()
    for step in steps:
        optimiser.zero_grad()
        for rows in step:
            first, second, signs, timings = _tensors(rows, stage)
            torch.autograd.backward(_loss(stage(first, second), signs, timings) / sum(map(len, step)))
        nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        schedule.step()
    stage.eval()


def _loss(scores: Tensor, signs: Tensor, timings: Tensor) -> Tensor:
    """Summed over the texts: the loss on each word, and on the riskiest stretch, which raises the flag."""
    judged, harmless = signs != NOT_JUDGED, signs == NO_RISK
    risky = (signs >= 0) & ~harmless
    discloses, is_clear = risky.any(dim=1), (harmless == judged).all(dim=1)
    risks = scores[..., RISK]
    wanted = torch.where(signs == HOPELESS, RISK_OF_DESPAIR, risky.float())
    errors = functional.binary_cross_entropy_with_logits(risks, wanted, reduction="none")
    if scores.shape[-1] == OUTPUTS:
        signs = signs.masked_fill(signs == HOPELESS, SIGNS.index("suicide"))
        for part, labels in ((SIGN_SCORES, signs), (TIMING_SCORES, timings)):
            labels = labels.masked_fill(~risky, NOT_JUDGED)
            errors = errors + functional.cross_entropy(scores[..., part].mT, labels, reduction="none") / 3
    peak = peaks(risks, judged, torch.where(discloses[:, None], risky, judged)).clamp(min=-30)
    on_peak = functional.binary_cross_entropy_with_logits(peak, wanted.amax(dim=1), reduction="none")
    return (_mean(errors, risky) + _mean(errors, harmless) + on_peak * (discloses | is_clear)).sum()


def _mean(values: Tensor, among: Tensor) -> Tensor:
    return (values * among).sum(dim=1) / among.sum(dim=1).clamp(min=1)


def peaks(risks: Tensor, judged: Tensor, among: Tensor) -> Tensor:
    """Each text's highest risk `among` some words, smoothed as the screen does."""
    sums, counts = (
        functional.avg_pool1d(values[:, None], SMOOTHED, 1, SMOOTHED // 2)[:, 0]
        for values in (risks * judged, judged.float())
    )
    return (sums / counts.clamp(min=1e-3)).masked_fill(~among, -1e4).amax(dim=1)


@torch.inference_mode()
def highest_risks(stage: nn.Module, rows: Iterable[Row]) -> dict[Example, float]:
    highest: dict[Example, float] = {}
    for batch in batches(rows, 2000):
        first, second, signs, _ = _tensors(batch, stage)
        found = peaks(stage(first, second)[..., RISK], signs != NOT_JUDGED, signs != NOT_JUDGED).tolist()
        for row, risk in zip(batch, found, strict=True):
            highest[row.example] = max(risk, highest.get(row.example, risk))
    return highest


def hard(first_risks: Mapping[Example, float], random: Random) -> list[Example]:
    """The disclosures, the turns that the first stage may take for one, and a few of the others."""
    return [
        turn
        for turn, risk in first_risks.items()
        if not turn.harmless or risk >= EASY_LOG_ODDS or random.random() < EASY_SHARE
    ]


def fit_despair(examples: Sequence[Example], parses: Mapping[Text, Parse]) -> nn.Linear:
    """A logistic regression on sentence embeddings: short messages of despair against everyday talk."""
    short = [one for one in examples if len(one.text.split()) <= LONGEST_MESSAGE]
    despair = [one for one in short if any(stretch.label == DESPAIR for stretch in one.stretches)]
    everyday = [one for one in short if one.harmless and one.source not in SOURCES_OF_DISTRESS]
    vectors = [unpack(parses[one.text, one.language].vector)[0] for one in (*despair, *everyday)]
    inputs, wanted = torch.tensor(np.array(vectors)), (torch.arange(len(vectors)) < len(despair)).float()
    line, balance = nn.Linear(WIDTH, 1), torch.tensor(len(everyday) / len(despair))
    optimiser = torch.optim.LBFGS(line.parameters(), max_iter=100)

    def loss() -> Tensor:
        optimiser.zero_grad()
        error = functional.binary_cross_entropy_with_logits(line(inputs)[:, 0], wanted, pos_weight=balance)
        total = error + 1e-4 * line.weight.square().sum()
        torch.autograd.backward(total)
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return line


def report(name: str, risks: Mapping[Example, float], threshold: float) -> None:
    """By turn, for one stage alone. benchmarks/accuracy/safety.py measures the whole screen."""
    right = defaultdict(list)
    for turn, risk in risks.items():
        if turn.harmless:
            right[f"left_alone_{turn.source}"].append(risk < threshold)
        elif any(stretch.label in SIGNS for stretch in turn.stretches):
            right[f"found_{turn.language}"].append(risk >= threshold)
    print(name, *(f"{figure}={fmean(values):.3f}" for figure, values in sorted(right.items())))


def build(data: Path) -> None:
    torch.manual_seed(SEED)
    torch.set_flush_denormal(True)
    device, examples = "cuda" if torch.cuda.is_available() else "cpu", risk_examples(data)
    training, held_out = ([one for one in examples if one.held_out == held] for held in (False, True))

    parses, first = parse_all(texts_of(examples)), FirstStage().to(device)
    rows = list(word_rows(training, parses))
    fit(first, lambda _: rows, FIRST_RECIPE)
    report(
        classifier.FIRST_STAGE, highest_risks(first, word_rows(held_out, parses)), classifier.SUSPECT_LOG_ODDS
    )
    save_weights(classifier.FIRST_STAGE, first.tagger.state_dict())
    save_weights(classifier.DESPAIR_HEAD, fit_despair(examples, parses).state_dict())

    splitter, second = Splitter(encoder_folder(ENCODER)), SecondStage().to(device)
    first_risks = highest_risks(first, rows)
    fit(second, lambda random: list(subword_rows(hard(first_risks, random), splitter, random)), SECOND_RECIPE)
    risks = highest_risks(second, subword_rows(held_out, splitter, None))
    report(classifier.SECOND_STAGE, risks, SafetySettings().sure_log_odds)
    save_weights(classifier.SECOND_STAGE, trained_weights(second.adapted))
