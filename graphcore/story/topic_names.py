"""Names a topic as a person would: by its theme, made particular by a place, a person or a thing."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from graphcore.extract.lexicon.vocabulary import ThemeWords, story_words
from graphcore.extract.milestones import DEATHS, SPOUSES
from graphcore.model.graph import Graph
from graphcore.model.parse import Language
from graphcore.model.personal import Entity
from graphcore.model.story import Telling
from graphcore.model.text import fold
from graphcore.story.heads import judge
from graphcore.story.mentions import EventMention, read_mention
from graphcore.story.themes import LIFE_THEMES
from graphcore.story.weights import load_weights

MOST_TELLINGS = 40
"""A larger topic is named from this many of its tellings, spread evenly."""
LIKELY, SURE = 0.2, 0.5
"""The mean probability that a theme needs to name a topic, and that a sensitive one needs."""
BOTH = 0.2
"""A topic with this much of both love and family is named for the two."""
DOMINANT = 0.3
"""A name or a noun makes a topic particular if it is in this share of the tellings, and in two at least."""
NOUN_USES = 3
"""A common noun needs this many, since two stories share one by chance."""
DAMPING, ROUNDS, WINDOW = 0.85, 15, 3
"""Of TextRank."""

_SENSITIVE = np.array([theme.sensitive for theme in LIFE_THEMES.values()])


class TopicName(NamedTuple):
    theme: str
    """A key of `LIFE_THEMES`, or empty if none fits."""
    name: str


def name_topic(graph: Graph, tellings: Sequence[Telling]) -> TopicName:
    """Name a topic from one telling of each event: "Childhood in Hull", "Life with Derek", "Pastimes: choir".

    Only what was asserted counts, so that a fear does not name a topic.
    """
    mentions = [read_mention(graph, one) for one in tellings[:: 1 + len(tellings) // MOST_TELLINGS]]
    language = Counter(mention.telling.language for mention in mentions).most_common(1)[0][0]
    chances = judge(mentions, load_weights()).themes.mean(0)
    share = dict(zip(LIFE_THEMES, chances.tolist(), strict=True))
    possible = chances * (chances >= np.where(_SENSITIVE, SURE, LIKELY))
    theme = list(LIFE_THEMES)[possible.argmax()] if possible.any() else ""
    if share["loss"] >= LIKELY and all(set(DEATHS) & {*one.telling.named_types} for one in mentions):
        theme = "loss"
    is_both = theme in ("love", "family") and min(share["love"], share["family"]) >= BOTH
    words = story_words(language).themes["love_and_family" if is_both else theme or "none"]
    return TopicName(theme, _particular(graph, mentions, words, language) or words.name)


def _particular(
    graph: Graph, mentions: Sequence[EventMention], words: ThemeWords, language: Language
) -> str | None:
    """The theme's name with the partner, the place or the noun that runs through the tellings, if any."""
    least = max(2, DOMINANT * len(mentions))
    keywords = [mention.telling.keywords for mention in mentions]
    uses = Counter(word for own in keywords for word in set(map(fold, own)))
    named = [
        (entity, count)
        for key, count in Counter(key for one in mentions for key in one.telling.entity_ids).most_common()
        if count >= least and (entity := graph.entities.get(key)) and fold(entity.proper_name or "") in uses
    ]
    partners = {person.id for one in mentions for person in one.people if person.concept in SPOUSES}
    for entity, _ in named:
        if words.partner and partners == {entity.id}:
            return words.partner.format(entity.proper_name)
        is_place = words.place and entity.kind in ("place", "organisation")
        if is_place and (place := _place_as_said(entity, mentions, language)):
            return words.place.format(place)
    if not words.noun:
        return None
    people = {
        fold(name) for one in mentions for person in one.people for name in (person.name, *person.aliases)
    }
    common = (
        {word for word, count in uses.items() if count >= max(NOUN_USES, least)}
        - people
        - {*fold(words.name).split()}
    )
    ranked = (word for word in text_rank(keywords) if fold(word) in common) if common else iter(())
    return next((f"{words.name}: {word}" for word in ranked), None)


def _place_as_said(place: Entity, mentions: Iterable[EventMention], language: Language) -> str | None:
    """The place's name after the preposition that the teller used: "at the Infirmary", "in Svizzera"."""
    name = place.proper_name or place.name
    for mention in mentions:
        text = mention.turn.text[mention.telling.start : mention.telling.end]
        for said in _locatives(language).finditer(text):
            if fold(text[said.end() : said.end() + len(name)]) == fold(name):
                return said[0].lower() + name
    usual = story_words(language).in_place
    return f"{usual} {name}" if usual and place.kind == "place" else None


@cache
def _locatives(language: Language) -> re.Pattern[str]:
    phrases = sorted(story_words(language).locatives, key=len, reverse=True)
    spaced = (re.escape(phrase) + ("" if phrase.endswith("'") else " ") for phrase in phrases)
    return re.compile(rf"\b(?:{'|'.join(spaced)})", re.IGNORECASE)


def text_rank(texts: Sequence[Sequence[str]]) -> list[str]:
    """Rank the words by TextRank, most central first. The walk restarts more often at frequent words."""
    spelling: dict[str, str] = {}
    keyed = [[spelling.setdefault(fold(word), word) for word in text] for text in texts]
    rows = {word: row for row, word in enumerate(spelling.values())}
    uses = np.bincount([rows[word] for text in keyed for word in set(text)], minlength=len(rows))
    near = [
        (rows[a], rows[b]) for text in keyed for at, a in enumerate(text) for b in text[at + 1 : at + WINDOW]
    ]
    source, target = np.array([*near, *(pair[::-1] for pair in near)], dtype=np.int64).reshape(-1, 2).T
    degree = np.bincount(source, minlength=len(rows))
    # From a word with no neighbour the walk goes nowhere.
    alone = (degree == 0).nonzero()[0]
    source, target = np.concatenate([source, alone]), np.concatenate([target, alone])
    share = DAMPING / np.maximum(degree, 1)[source]
    rank = uses**2 / max(1, int(uses @ uses))
    restart = (1 - DAMPING) * rank
    for _ in range(ROUNDS):
        rank = restart + np.bincount(target, rank[source] * share)
    ranks = rank.round(9).tolist()
    return sorted(rows, key=lambda word: -ranks[rows[word]])
