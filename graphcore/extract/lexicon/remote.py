"""ConceptNet and BabelNet, for common nouns that the shipped lexicon lacks. Both are opt-in."""

import logging
import os
import time
from collections import Counter
from collections.abc import Callable
from functools import lru_cache

import msgspec

from graphcore.errors import InputError
from graphcore.extract.lexicon.names import name_sense
from graphcore.extract.lexicon.senses import noun_sense
from graphcore.extract.lexicon.settings import LexiconSettings, Source
from graphcore.model.parse import Language

CACHED_WORDS = 20_000
"""The cache is in memory: on disk, a patient's words would outlive their erasure."""

log = logging.getLogger(__name__)
_silent_until: dict[tuple[Source, LexiconSettings], float] = {}


class _Node(msgspec.Struct):
    term: str = ""
    language: str = ""
    sense_label: str = "n"
    """Its part of speech, and at times a finer sense: "n, artifact"."""


class _Edge(msgspec.Struct):
    start: _Node
    end: _Node
    weight: float = 1.0


class _Edges(msgspec.Struct):
    edges: list[_Edge]


class _Properties(msgspec.Struct, rename="camel"):
    full_lemma: str
    language: str


class _BabelSense(msgspec.Struct):
    properties: _Properties


def remote_concept(lemma: str, language: Language, settings: LexiconSettings) -> str | None:
    """The shipped concept of the noun's synonyms, if a source knows some and most of them agree.

    Only one word in lower case is ever sent, and never a known name. A source that fails gives None.
    """
    if not settings.sources or not (lemma.isalpha() and lemma.islower()) or name_sense(lemma, language):
        return None
    for source in settings.sources:
        if time.monotonic() < _silent_until.get((source, settings), 0.0):
            continue
        try:
            if concept := _ask(source, lemma, language, settings):
                return concept
        except (OSError, msgspec.MsgspecError, InputError) as error:
            # The text of a request's error holds its address, with the word and the key.
            reason = error if isinstance(error, InputError) else type(error).__name__
            log.warning("%s is left out for %.0f s: %s", source, settings.retry_after_seconds, reason)
            _silent_until[source, settings] = time.monotonic() + settings.retry_after_seconds
    return None


@lru_cache(maxsize=CACHED_WORDS)
def _ask(source: Source, lemma: str, language: Language, settings: LexiconSettings) -> str | None:
    votes: Counter[str] = Counter()
    for synonym in _SYNONYMS[source](lemma, language, settings):
        if sense := noun_sense(synonym, synonym, "en"):
            votes[sense.concept] += 1
    return next((concept for concept, count in votes.items() if count > votes.total() / 2), None)


def _conceptnet(lemma: str, language: Language, settings: LexiconSettings) -> list[str]:
    node = f"/c/{language}/{lemma}"
    query = {"node": node, "other": "/c/en", "rel": "/r/Synonym"}
    answer = msgspec.json.decode(_get(f"{settings.conceptnet_url}/query", query, settings), type=_Edges)
    # The node stands for the word in every part of speech, and a verb's synonyms are not the noun's.
    pairs = ((edge.start, edge.end) for edge in answer.edges if edge.weight >= 1)
    ends = (end for pair in pairs if all(one.sense_label.startswith("n") for one in pair) for end in pair)
    return [end.term.rpartition("/")[2] for end in ends if end.language == "en" and end.term != node]


def _babelnet(lemma: str, language: Language, settings: LexiconSettings) -> list[str]:
    if not (key := os.environ.get("BABELNET_KEY")):
        raise InputError("set BABELNET_KEY, or take babelnet out of the lexicon's sources")
    query = {"lemma": lemma, "searchLang": language.upper(), "targetLang": "EN", "pos": "NOUN", "key": key}
    body = _get(f"{settings.babelnet_url}/getSenses", query, settings)
    senses = [sense.properties for sense in msgspec.json.decode(body, type=list[_BabelSense])]
    # A lemma from Wikipedia keeps its article's brackets: "Car_(vehicle)".
    words = (sense.full_lemma.partition("_(")[0].lower() for sense in senses if sense.language == "EN")
    return [word for word in words if word != lemma]


def _get(url: str, query: dict[str, str], settings: LexiconSettings) -> bytes:
    import requests  # Slow to import, and most installations never ask.

    response = requests.get(url, params=query, timeout=settings.timeout_seconds)
    response.raise_for_status()
    return response.content


_SYNONYMS: dict[Source, Callable[[str, Language, LexiconSettings], list[str]]] = {
    "conceptnet": _conceptnet,
    "babelnet": _babelnet,
}
