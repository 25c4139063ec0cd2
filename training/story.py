"""Fits the life story's weights on the invented lives, pairs and moments of this folder."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as logistic_loss
from torch.nn.functional import cross_entropy, embedding_bag

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.extract.milestones import TYPE_NUMBERS
from graphcore.language.analyser import Analyser, load_analyser
from graphcore.language.settings import LanguageSettings
from graphcore.model.graph import Graph
from graphcore.model.parse import LANGUAGES
from graphcore.model.vectors import WIDTH
from graphcore.story.anchors import own_birth, with_derived_times
from graphcore.story.conflicts import conflict
from graphcore.story.coreference import candidate_pairs, pair_features, with_brevity
from graphcore.story.features import (
    Traits,
    affinity_features,
    event_traits,
    refine_life,
    text_vectors,
    traits_of,
    with_eras,
)
from graphcore.story.heads import AGE_BINS, TERM_BUCKETS, TERM_SCALE, head_input
from graphcore.story.mentions import EventMention, read_mentions
from graphcore.story.numeric.arrays import Floats, linear, normalize, shares
from graphcore.story.settings import StorySettings
from graphcore.story.themes import LIFE_THEMES
from graphcore.story.weights import FILE, Weights, load_weights
from training.labelled import read_sentences
from training.lives import FIRST_WRITER, LabelledTurn, Life, derive, read_diaries, read_interviews, read_pairs
from training.story_networks import LifeEvents, fit_networks
from training.story_words import build_frequencies

SETTINGS = StorySettings()
OBLIQUE_WRITERS = ("a", "b")
OBLIQUE = 0.4
"""The weight of those writers' lives. They tell most stories so indirectly that they teach mostly doubt.

A pair of their tellings weighs its square.
"""
HEAD_DECAY, AGE_DECAY, RETOLD_DECAY = 1e-4, 1e-4, 2e-4
SENTENCE_WEIGHT = 0.5
"""The weight of the event head's sentences, beside the lives and moments, in fitting the themes."""
MERGE_DECAY = 6.0
KINDRED_DECAY = 3e-3
YOUNG_LIFE = 8
"""Lives cut to about so many tellings teach the merge what a new patient's graph looks like."""
THEME_OF_TYPE = torch.tensor(
    [[float(name in theme.types) for theme in LIFE_THEMES.values()] for name in EVENT_TYPES]
)


class Labelled(NamedTuple):
    """Each turn's main telling, with the turn's labels."""

    mentions: list[EventMention]
    told: list[LabelledTurn]
    life: Life
    graph: Graph

    def same(self, label: Callable[[LabelledTurn], object]) -> Tensor:
        return torch.tensor([[label(one) == label(other) for other in self.told] for one in self.told])

    @property
    def weight(self) -> float:
        return OBLIQUE if self.life.writer in OBLIQUE_WRITERS else 1.0


class Sentences(NamedTuple):
    """The event head's training sentences: their vectors, and their types' themes."""

    vectors: Tensor
    themes: Tensor


class Examples(NamedTuple):
    lives: list[Labelled]
    """They have topics, years and writers."""
    diaries: list[Labelled]
    """They have only themes."""
    pairs: list[Labelled]
    """They say only which tellings are one event."""
    sentences: Sentences

    def without(self, writer: str) -> "Examples":
        return self._replace(lives=[one for one in self.lives if one.life.writer != writer])


def build(data: Path) -> None:
    analyser = load_analyser(LanguageSettings(device="cpu"))
    # The word frequencies are also read by heads that are trained earlier, so they stay with one writer.
    build_frequencies(
        data, [derive(life, analyser.parse) for life in read_interviews() if life.writer == FIRST_WRITER]
    )
    save(fit(read_examples(analyser)))


def read_examples(analyser: Analyser) -> Examples:
    def read(lives: Sequence[Life]) -> list[Labelled]:
        return [labelled(life, derive(life, analyser.parse)) for life in lives]

    said = [one for one in read_sentences("events") if one.free]
    themes = THEME_OF_TYPE[[TYPE_NUMBERS[one.labels[0]] for one in said]]
    vectors = torch.from_numpy(analyser.embed([one.text for one in said]))
    sentences = Sentences(vectors[themes.any(1)], themes[themes.any(1)])
    return Examples(read(read_interviews()), read(read_diaries()), read([*read_pairs(), *chats()]), sentences)


def chats() -> list[Life]:
    """Join each language's retold pairs into one long chat, in which most similarities are by chance."""
    lives = []
    for language in LANGUAGES:
        pairs = [pair.told for pair in read_pairs() if pair.language == language]
        told = [one for first, second in pairs if first.event == second.event for one in (first, second)]
        lives.append(Life(language, sorted(told, key=lambda one: one.said_at)))
    return lives


def labelled(life: Life, graph: Graph) -> Labelled:
    mentions = with_derived_times(read_mentions(graph), own_birth(graph))
    mentions = [mention for mention in mentions if mention.telling.rank == 0]
    return Labelled(mentions, [life.told[int(mention.turn.id)] for mention in mentions], life, graph)


def fit(examples: Examples) -> Weights:
    """Fit every weight. What reads the heads is fitted with heads that have not seen the life's writer."""
    lives = examples.lives
    vectors = text_vectors(one.telling for life in (*lives, *examples.diaries) for one in life.mentions)
    weights = Weights(*map(torch.from_numpy, load_weights()))._replace(
        centre=torch.from_numpy(vectors).mean(0)
    )
    weights = fit_heads(examples, fit_omega([life for life in lives if life.weight == 1], weights))
    writers = {life.life.writer for life in lives}
    unseen = {writer: fit_heads(examples.without(writer), weights) for writer in sorted(writers)} | {
        "": weights
    }
    weights = fit_merge(*merge_examples([*lives, *examples.pairs, *examples.diaries], unseen), weights)
    weights, events = fit_affinity(lives, unseen, weights)
    return fit_networks(events, weights, SETTINGS)


def save(weights: Weights) -> None:
    save_file({name: tensor.half().contiguous() for name, tensor in weights._asdict().items()}, FILE)
    load_weights.cache_clear()


def minimise(loss: Callable[..., Tensor], *start: Tensor, steps: int = 60) -> list[Tensor]:
    parameters = [tensor.clone().requires_grad_() for tensor in start]
    optimiser = torch.optim.LBFGS(parameters, max_iter=steps, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        optimiser.zero_grad()
        value = loss(*parameters)
        torch.autograd.backward(value)
        return value

    optimiser.step(evaluate)  # type: ignore[no-untyped-call]
    return [parameter.detach() for parameter in parameters]


def fit_heads(examples: Examples, weights: Weights) -> Weights:
    lives = examples.lives
    layers = (
        fit_head([*lives, *examples.diaries], theme_targets, HEAD_DECAY, examples.sentences),
        fit_head(lives, age_targets, AGE_DECAY),
        fit_head(lives, retold_targets, RETOLD_DECAY),
    )
    # The log odds of a retelling are the difference between its two classes.
    heads, terms = (
        torch.cat([themes, ages, retold.diff()], dim=1) for themes, ages, retold in zip(*layers, strict=True)
    )
    return weights._replace(heads=heads, head_terms=terms)


def theme_targets(life: Labelled) -> Tensor:
    """The event type shares out a label that allows several themes. The first is a little favoured."""
    allowed, first = (
        torch.tensor([[float(name in told.themes[:count]) for name in LIFE_THEMES] for told in life.told])
        for count in (None, 1)
    )
    by_type = torch.from_numpy(np.array([mention.odds for mention in life.mentions])) @ THEME_OF_TYPE
    targets: Tensor = shares(allowed * (by_type + 0.1 * first + 0.01))
    return targets


def age_targets(life: Labelled) -> Tensor:
    ages = torch.tensor([(told.year or 0) - (life.life.born or 0) for told in life.told])
    bins = torch.from_numpy(AGE_BINS).float()
    return (-0.5 * ((ages[:, None] - bins) / (2 + bins / 10)).square()).softmax(1)


def retold_targets(life: Labelled) -> Tensor:
    is_retold = life.same(lambda told: told.event).tril(-1).any(1)
    return torch.stack([~is_retold, is_retold], dim=1).float()


def fit_head(
    lives: Sequence[Labelled],
    targets_of: Callable[[Labelled], Tensor],
    decay: float,
    sentences: Sentences | None = None,
) -> tuple[Tensor, Tensor]:
    """Fit a softmax regression, and return its layer and its table of terms.

    Each class is weighted by the inverse square root of its size. `sentences` have only vectors, and a bias
    of their own.
    """
    dense, buckets, counts = map(
        torch.from_numpy, head_input([one for life in lives for one in life.mentions])
    )
    targets = torch.cat([targets_of(life) for life in lives])
    importance = torch.tensor([life.weight for life in lives for _ in life.told])
    offsets, scales = counts.cumsum(0) - counts, (TERM_SCALE / counts.sqrt()).repeat_interleave(counts)

    def balanced(scores: Tensor, wanted: Tensor, weight: Tensor | float) -> Tensor:
        weight = weight * (wanted @ (wanted.sum(0) + 5) ** -0.5)
        return cross_entropy(scores, wanted, reduction="none") @ weight / weight.sum()

    def loss(layer: Tensor, table: Tensor, bias: Tensor) -> Tensor:
        scores = linear(dense, layer) + embedding_bag(
            buckets, table, offsets, mode="sum", per_sample_weights=scales
        )
        total = balanced(scores, targets, importance) + decay * (
            layer[:-1].square().sum() + table.square().sum()
        )
        if sentences:
            total += SENTENCE_WEIGHT * balanced(
                sentences.vectors @ layer[:WIDTH] + bias, sentences.themes, 1.0
            )
        return total

    width = targets.shape[1]
    start = torch.zeros(dense.shape[1] + 1, width), torch.zeros(TERM_BUCKETS, width), torch.zeros(width)
    layer, table, _ = minimise(loss, *start, steps=30)
    return layer, table


def fit_omega(lives: Sequence[Labelled], weights: Weights) -> Weights:
    """Fit omega, so that retellings correlate most, events of one topic less, and other pairs least."""
    labels = [(life.same(lambda told: told.event), life.same(lambda told: told.topic)) for life in lives]

    def weighted(element: Tensor, event: Tensor) -> Weights:
        return weights._replace(omega_element=element.softmax(0), omega_event=event.softmax(0))

    def loss(element: Tensor, event: Tensor, scales: Tensor) -> Tensor:
        total = 1e-3 * (element.square().sum() + event.square().sum())
        for life, sames in zip(lives, labels, strict=True):
            features = refine_life(life.mentions, weighted(element, event), SETTINGS).features.flatten(1)
            pairs = torch.ones(len(features), len(features), dtype=torch.bool).triu(1)
            correlations = (features @ features.T)[pairs]
            for (slope, bias), same in zip(scales, sames, strict=True):
                share = same[pairs].float().mean()
                total = (
                    total
                    + logistic_loss(10 * slope * correlations + bias, same[pairs].float()) / share.sqrt()
                )
        return total / len(lives)

    start = (
        torch.tensor([2.0, 0, 0, 0]),
        torch.tensor([2.0, *[0] * 10]),
        torch.tensor([[1.0, -5], [0.5, -2]]),
    )
    return weighted(*minimise(loss, *start, steps=20)[:2])


def merge_examples(lives: Sequence[Labelled], unseen: Mapping[str, Weights]) -> tuple[Floats, Tensor, Tensor]:
    """The features, labels and weights of candidate pairs, less those that a conflict already keeps apart."""
    random = Random(SETTINGS.seed)
    young = []
    for life in (life for life in lives if len(life.told) > 2 * YOUNG_LIFE):
        events = sorted({told.event for told in life.told})
        chosen = random.sample(events, YOUNG_LIFE * len(events) // len(life.told))
        rows = [row for row, told in enumerate(life.told) if told.event in chosen]
        mentions, told = [life.mentions[row] for row in rows], [life.told[row] for row in rows]
        young.append(life._replace(mentions=mentions, told=told))
    features, labels, importance = [], [], []
    for life in (life for life in (*lives, *young) if len(life.told) > 1):
        mentions, told, weights = life.mentions, life.told, unseen[life.life.writer]
        refined = refine_life(mentions, weights, SETTINGS)
        diary = told[0].topic and not told[0].year
        uses = Counter(term for mention in mentions for term in mention.terms)
        pairs = [
            (a, b)
            for a, b in candidate_pairs(mentions, refined)
            if diary
            or told[a].event == told[b].event
            or conflict(mentions[a], mentions[b]) in (None, "person")
        ]
        if pairs:
            features.append(pair_features(mentions, refined, pairs, uses, weights))
            labels += [float(told[a].event == told[b].event) for a, b in pairs]
            importance += [life.weight**2] * len(pairs)
    return np.concatenate(features), torch.tensor(labels), torch.tensor(importance)


def fit_merge(features: Floats, labels: Tensor, importance: Tensor, weights: Weights) -> Weights:
    """Fit a logistic regression on standardised features, and fold the scaling back into its weights."""
    spread = (torch.from_numpy(features).std(0) + 0.05).repeat(2)[:, None]
    inputs = torch.from_numpy(with_brevity(features)) / spread.T
    mean = inputs.mean(0)
    inputs -= mean

    def loss(layer: Tensor) -> Tensor:
        odds = linear(inputs, layer)[:, 0]
        return (
            logistic_loss(odds, labels, importance, reduction="sum") + MERGE_DECAY * layer[:-1].square().sum()
        )

    [layer] = minimise(loss, torch.zeros(len(spread) + 1, 1), steps=200)
    return weights._replace(merge=torch.cat([layer[:-1] / spread, layer[-1:] - mean @ layer[:-1]]))


def fit_affinity(
    lives: Sequence[Labelled], unseen: Mapping[str, Weights], weights: Weights
) -> tuple[Weights, list[LifeEvents]]:
    """Fit which themes are kindred and each trait's share. Also returns every life's features under them."""
    identity = torch.eye(len(LIFE_THEMES))
    traits = []
    for life in lives:
        own = unseen[life.life.writer]._replace(kindred_themes=identity)
        each = traits_of(life.mentions, refine_life(life.mentions, own, SETTINGS), own)
        events = event_traits(each, np.arange(len(life.told)))
        traits.append(with_eras(events, [told.year for told in life.told]))
    pairs = [~life.same(lambda told: told.event) for life in lives]
    topics = [life.same(lambda told: told.topic) for life in lives]
    likeness = torch.cat(
        [
            torch.stack([(part @ part.T)[some] for part in each], dim=1)
            for each, some in zip(traits, pairs, strict=True)
        ]
    )
    same = torch.cat([topic[some] for topic, some in zip(topics, pairs, strict=True)]).float()
    importance = torch.cat(
        [torch.full((int(some.sum()),), life.weight**2) for life, some in zip(lives, pairs, strict=True)]
    )
    is_theme = torch.tensor([name == "themes" for name in Traits._fields])

    def loss(share: Tensor, kindred: Tensor, scale: Tensor) -> Tensor:
        themes = (normalize(each.themes @ (identity + kindred)) for each in traits)
        alike = torch.cat([(rows @ rows.T)[some] for rows, some in zip(themes, pairs, strict=True)])
        affinity = torch.where(is_theme, alike[:, None], likeness) @ share.softmax(0)
        error = logistic_loss(scale[0] * affinity + scale[1], same, importance / importance.mean())
        return error + 1e-4 * share.square().sum() + KINDRED_DECAY * kindred.square().sum()

    share, kindred, _ = minimise(
        loss, torch.zeros(len(is_theme)), identity * 0, torch.tensor([6.0, -2]), steps=25
    )
    weights = weights._replace(affinity=share.softmax(0), kindred_themes=identity + kindred)
    fitted = (each._replace(themes=normalize(each.themes @ weights.kindred_themes)) for each in traits)
    return weights, [
        LifeEvents(affinity_features(each, weights), topic)
        for each, topic in zip(fitted, topics, strict=True)
    ]
