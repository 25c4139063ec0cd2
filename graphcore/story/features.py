"""The vectors of tellings and events: the bilayer graph's output, and the features that group events."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple
from zlib import crc32

import numpy as np

from graphcore.extract.lexicon.vocabulary import rarities
from graphcore.model.story import Telling
from graphcore.model.vectors import Vectors, unpack
from graphcore.story.heads import judge
from graphcore.story.mentions import EventMention
from graphcore.story.numeric.arrays import (
    Array,
    Floats,
    Rows,
    beside,
    group_sums,
    library,
    normalize,
    on_host,
    shares,
    softmax,
    weighted_sum,
)
from graphcore.story.numeric.bilayer import (
    ENVIRONMENT,
    Elements,
    Omega,
    Refined,
    element_sums,
    event_environments,
    refine,
)
from graphcore.story.numeric.linkage import average_linkage
from graphcore.story.settings import StorySettings
from graphcore.story.weights import Weights

PRIOR_TELLINGS = 20
"""With this many tellings, a patient's own mean vector counts as much as the general one."""


Relevance = Callable[[Rows, Rows], Floats]
"""Gives the relevance of some events (rows) to others (columns). A long life has too many pairs to hold."""


class TellingVectors(NamedTuple):
    """The fields of `Refined` that the traits are made from."""

    text: Array
    environment: Array
    elements: Array
    correlations: Array
    neighbours: Array


def text_vectors(tellings: Iterable[Telling]) -> Vectors:
    return unpack(b"".join([telling.vector for telling in tellings]))


def life_centre(total: Vectors, count: int, weights: Weights) -> Array:
    """The vector to subtract from a patient's tellings, given their sum and count.

    What all of one person's tellings share does not help to compare any two of them.
    """
    return (beside(weights.centre, total) + PRIOR_TELLINGS * weights.centre) / (count + PRIOR_TELLINGS)


def refine_tellings(
    tellings: Sequence[Telling], centre: Array, weights: Weights, settings: StorySettings
) -> Refined:
    """Centre the tellings' vectors and run them through the bilayer graph."""
    text = normalize(beside(centre, text_vectors(tellings)) - centre)
    omega = weights.omega
    if not settings.bilayer:
        omega = Omega(omega.element, beside(centre, np.eye(len(omega.event), dtype=np.float32)[0]))
    refined = refine(text, _elements(tellings, weights), omega, settings.element_edge, settings.candidates)
    return refined if settings.bilayer else refined._replace(environment=text, elements=refined.elements * 0)


def refine_life(mentions: Sequence[EventMention], weights: Weights, settings: StorySettings) -> Refined:
    """Run all of a patient's tellings through the bilayer graph."""
    tellings = [mention.telling for mention in mentions]
    centre = life_centre(text_vectors(tellings).sum(0), len(tellings), weights)
    return refine_tellings(tellings, centre, weights, settings)


def vectors_from_neighbours(
    mentions: Sequence[EventMention],
    neighbours: Rows,
    correlations: Floats,
    weights: Weights,
    settings: StorySettings,
) -> TellingVectors:
    """Work out the vectors that `refine_life` gave from the neighbours that it found, which is quick."""
    tellings = [mention.telling for mention in mentions]
    vectors = text_vectors(tellings)
    centre = life_centre(vectors.sum(0), len(tellings), weights)
    text = normalize(beside(centre, vectors) - centre)
    near = beside(text, correlations), beside(text, neighbours)
    if not settings.bilayer:
        return TellingVectors(text, text, text * 0, *near)
    environment = event_environments(text, near[1], near[0])
    return TellingVectors(text, environment, element_sums(text, _elements(tellings, weights)), *near)


def _elements(tellings: Sequence[Telling], weights: Weights) -> Elements:
    told = np.array([bool(words) for telling in tellings for words in telling.elements])
    codes = np.array([code for telling in tellings for code in telling.element_codes], dtype=np.int64)
    vectors = unpack(b"".join([telling.element_vectors for telling in tellings]))
    rows, roles = told.reshape(len(tellings), -1).nonzero()
    rows, roles, kinds, words = map(
        partial(beside, weights.centre), (rows, roles, codes.reshape(-1, 2), vectors)
    )
    words -= weights.centre
    return Elements(normalize(words), kinds, roles, rows)


BUCKETS = 256
"""A telling's terms are hashed into a vector of this length."""
PEOPLE_BUCKETS = 64
BY_NEIGHBOURS, BY_LIFE = 0.6, 0.2
"""How much the themes of a telling's nearest tellings, and of the whole life, count beside its own words."""
NEIGHBOUR_SHARPNESS = 8.0
COMMON = 0.9
"""The share of the mean of a patient's events that is subtracted from their features."""
PRIOR_EVENTS = 8
ERAS = 32
ERA_YEARS = 7.0
"""Events this many years apart are about half as alike in time as events of one year."""


class Traits(NamedTuple):
    """The features that topics are made from (LSH-GEFR eq. 12 and more). Each row has unit length."""

    text: Array
    environment: Array
    elements: Array
    themes: Array
    terms: Array
    people: Array
    era: Array
    """Zero until the timeline is known."""


def traits_of(
    mentions: Sequence[EventMention], refined: Refined | TellingVectors, weights: Weights
) -> Traits:
    """Compute the traits of tellings, with a row for each."""
    themes = themes_in_context(judge(mentions, weights).themes, refined)
    themes, terms, people, era = (
        beside(weights.centre, array)
        for array in (
            themes,
            _hashed_terms(mentions),
            _hashed_people(mentions),
            np.zeros((len(mentions), ERAS), np.float32),
        )
    )
    themes = themes @ weights.kindred_themes
    elements, themes, terms, people = map(normalize, (refined.elements, themes, terms, people))
    return Traits(refined.text, refined.environment, elements, themes, terms, people, era)


def themes_in_context(themes: Floats, refined: Refined | TellingVectors) -> Floats:
    """Weigh each telling's themes by those of its nearest tellings and of the life.

    Twins born in a caravan are a story of work if the tellings like it are a midwife's.
    """
    correlations, neighbours = (
        on_host(part[:, :ENVIRONMENT]) for part in (refined.correlations, refined.neighbours)
    )
    nearby = weighted_sum(themes, neighbours, softmax(NEIGHBOUR_SHARPNESS * correlations))
    in_life = themes.sum(0) - themes
    weighed: Floats = shares(themes * (nearby + 0.03) ** BY_NEIGHBOURS * (in_life + 0.3) ** BY_LIFE)
    return weighed


def _hashed_people(mentions: Sequence[EventMention]) -> Vectors:
    """The people who are in each telling. They are hashed by id, so a new name changes nothing."""
    people = np.zeros((len(mentions), PEOPLE_BUCKETS), np.float32)
    for row, mention in enumerate(mentions):
        for code in (crc32(person.id.encode(errors="replace")) for person in mention.people):
            people[row, code % PEOPLE_BUCKETS] += 1 if code & PEOPLE_BUCKETS else -1
    return people


def _hashed_terms(mentions: Sequence[EventMention]) -> Vectors:
    terms: list[str] = []
    values: list[float] = []
    for mention in mentions:
        own = sorted(mention.terms)
        terms += own
        values += map(rarities(mention.telling.language).__getitem__, own)
    codes = np.fromiter(map(crc32, map(str.encode, terms)), np.intp, len(terms))
    firsts = np.arange(0, len(mentions) * BUCKETS, BUCKETS).repeat([len(told.terms) for told in mentions])
    signed = np.copysign(values, (codes & BUCKETS) - 1)
    sums = np.bincount(firsts + codes % BUCKETS, signed, len(mentions) * BUCKETS)
    return sums.reshape(-1, BUCKETS).astype(np.float32)


def event_traits(traits: Traits, events: Rows) -> Traits:
    """Sum the traits of each event's tellings, given the row of each telling's event.

    What all events share is mostly taken out. Everything in a nurse's life is a little about health, and
    topics should show what differs within that life.
    """
    count = int(events.max()) + 1
    sums = (normalize(group_sums(part, events, count)) for part in traits)
    share = COMMON / (count + PRIOR_EVENTS)
    return Traits(*(normalize(part - share * part.sum(0)) for part in sums))


def with_eras(traits: Traits, years: Sequence[float | None]) -> Traits:
    """Encode each event's year as overlapping bell curves, so that near years get similar vectors.

    If the events span only weeks, or have no dates, the vectors come out as zero.
    """
    latest = max(filter(None, years), default=0.0)
    back = np.array([latest - (year or latest) for year in years], np.float32)
    centres = np.arange(ERAS, dtype=np.float32) * ERA_YEARS / 2
    bumps = normalize(np.exp(-(((back[:, None] - centres) / ERA_YEARS) ** 2)))
    return traits._replace(era=beside(traits.era, bumps - bumps.mean(0)))


def affinity_features(traits: Traits, weights: Weights) -> Array:
    """Join the traits, so that the dot product of two rows says how well they fit one topic."""
    parts = [part * share for part, share in zip(traits, weights.affinity**0.5, strict=True)]
    return library(traits.text).concatenate(parts, axis=1)


def cluster(features: Array, weights: Weights, settings: StorySettings) -> list[int]:
    """Give each event the number of its topic, by the method that the settings choose."""
    if settings.clustering == "d2e-ec":
        from graphcore.story.papers.methods import d2e_clusters

        return d2e_clusters(features, weights, settings)
    labels: list[int] = average_linkage(features, settings.branch).tolist()
    return labels


def relevance(features: Array, weights: Weights, settings: StorySettings) -> Relevance:
    """Say how relevant events are to each other, by the method that the settings choose."""
    if settings.relevance == "gat":
        from graphcore.story.papers.methods import gat_relevance

        every_pair = gat_relevance(features, weights, settings)
        return lambda rows, columns: every_pair[np.ix_(rows, columns)]
    return lambda rows, columns: on_host(features[rows] @ features[columns].T)
