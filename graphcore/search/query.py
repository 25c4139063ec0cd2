"""Analyses a query: its terms, the people and the period that it names, and the type of question it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import islice

from Stemmer import Stemmer

from graphcore.extract.lexicon.senses import noun_sense
from graphcore.model.graph import Graph
from graphcore.model.parse import LANGUAGES, Parse, Word
from graphcore.model.text import fold, one_edit_away
from graphcore.model.vectors import Vectors, unpack
from graphcore.search.index import SearchIndex
from graphcore.search.lookups import resolve_person
from graphcore.search.passages import CONCEPT, Term, concept_key, keys, terms, word_vectors
from graphcore.search.results import QuestionType
from graphcore.search.word_lists import phrase_starts_at, word_lists
from graphcore.time.find import find_times
from graphcore.time.resolve import resolve
from graphcore.time.settings import TimeSettings

Period = tuple[date | None, date | None]

SHORTEST_MISSPELT, LONGEST_MISSPELT = 6, 20
"""Only a word of at least the first length is checked for a typo, and only up to the second."""
MOST_TERMS = 48
"""Only the first terms of a long query are looked up, in case a whole page is pasted."""


@dataclass(frozen=True)
class Query:
    parse: Parse
    terms: list[Term]
    vectors: Vectors
    """One row for each term."""
    vector: Vectors
    """That of the whole query."""
    speakers: list[int]
    """The speakers whom the query names, by their numbers in the index."""
    people: dict[int, set[str]]
    """For each word that means a person, the entities that it may refer to: none for a stranger."""
    period: Period | None
    question_type: QuestionType | None
    question_words: int
    """The number of opening words, such as "how often", that give the question's type."""


def parse_query(graph: Graph, parse: Parse, now: datetime, time_settings: TimeSettings) -> Query:
    """Words that only frame the question, name a speaker or give the period do not become terms."""
    index, words = graph.index(SearchIndex), parse.words
    question_type, opening = _question_type(parse)
    period, time_words = _period(graph, parse, now, time_settings)
    speakers = _speakers(index, words)

    content = [term for term in terms(parse) if term.word >= opening and term.word not in speakers]
    framing = word_lists(parse.language).framing
    topical = (
        term
        for term in content
        if term.word not in time_words and not phrase_starts_at(parse, term.word, framing)
    )
    wanted = list(islice(topical, MOST_TERMS))
    if not (wanted or period or speakers):
        wanted = content or [Term(i, ()) for i in range(len(words))]
    wanted = [_expand_term(index, parse, term) for term in wanted[:MOST_TERMS]]

    named = {term.word: resolve_person(graph, parse, term.word) for term in wanted}
    return Query(
        parse,
        wanted,
        word_vectors(parse, [term.word for term in wanted]),
        unpack(parse.vector)[0],
        list(speakers.values()),
        {word: entity_ids for word, entity_ids in named.items() if entity_ids is not None},
        period,
        question_type,
        opening,
    )


def _question_type(parse: Parse) -> tuple[QuestionType | None, int]:
    """The type of question, and the number of opening words that show it."""
    openings = word_lists(parse.language).asks
    found: tuple[QuestionType | None, int] = (None, 0)
    opening: list[str] = []
    for end, word in enumerate(parse.words[:6], 1):
        if word.text.isalpha():
            opening.append(fold(word.text))
            found = next(
                ((kind, end) for kind, phrases in openings.items() if " ".join(opening) in phrases), found
            )
    return found


def _period(
    graph: Graph, parse: Parse, now: datetime, time_settings: TimeSettings
) -> tuple[Period | None, set[int]]:
    """The days that the query names, and the positions of the words that name them."""
    times = [t for t in find_times(parse, time_settings) if not t.habitual and t.anchor_word is None]
    when = resolve(times, graph.local_day(now), "past", graph.profile.country, None) if times else None
    if not (when and when.days):
        return None, set()
    return when.days, {word for time in times for word in range(time.start, time.end)}


def _speakers(index: SearchIndex, words: Sequence[Word]) -> dict[int, int]:
    """For each word that is a speaker's first name, that speaker's number."""
    known = {first: number for name, number in reversed(index.speakers.items()) for first in name.split()[:1]}
    return {place: known[name] for place, word in enumerate(words) if (name := fold(word.text)) in known}


def _expand_term(index: SearchIndex, parse: Parse, term: Term) -> Term:
    """Add keys to a term: narrower concepts always, and more if the index has none of its keys.

    A query is too short to be tagged reliably, so the other parts of speech and languages are tried. If
    neither the index nor the lexicon knows the word, so are the spellings that are one edit away.
    """
    word = parse.words[term.word]
    found = list(term.keys)
    if sense := noun_sense(word.lemma, word.text, parse.language):
        found += [concept_key(CONCEPT, narrower) for narrower in sense.includes]
    if index.postings.keys().isdisjoint(found):
        analyses = ((upos, language) for upos in ("NOUN", "VERB") for language in LANGUAGES)
        found += [key for analysis in analyses for key in keys(word.text, word.lemma, *analysis)]
    is_word = any(key.startswith(CONCEPT) for key in found)
    if index.postings.keys().isdisjoint(found) and not is_word and len(word.text) >= SHORTEST_MISSPELT:
        spellings = Stemmer(parse.language, 0).stemWords(one_edit_away(fold(word.text)[:LONGEST_MISSPELT]))
        found += [stem for stem in spellings if stem in index.postings]
    return Term(term.word, tuple(dict.fromkeys(found)))
