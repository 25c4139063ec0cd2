"""Analyses a query: its terms, the people and the period that it names, and the type of question it is."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from itertools import groupby, islice, takewhile

from Stemmer import Stemmer

from graphcore.extract.entity_corrections import EntityCorrections
from graphcore.extract.lexicon.senses import noun_sense
from graphcore.extract.lexicon.substances import substance_keys
from graphcore.language.morphology import known_lemma
from graphcore.model.graph import Graph
from graphcore.model.parse import LANGUAGES, Parse
from graphcore.model.text import fold, one_edit_away
from graphcore.model.vectors import Vectors, unpack
from graphcore.search.expected_answer import expected_answer
from graphcore.search.index import SearchIndex
from graphcore.search.lookups import resolve_person
from graphcore.search.passages import CONCEPT, Term, concept_key, is_word, keys, terms, word_vectors
from graphcore.search.results import QuestionType
from graphcore.search.word_lists import phrase_starts_at, word_lists
from graphcore.time.find import find_times
from graphcore.time.resolve import resolve
from graphcore.time.settings import TimeSettings

Period = tuple[date | None, date | None]

SHORTEST_MISSPELT, LONGEST_MISSPELT = 6, 20
"""Only a word of at least the first length is checked for a typo, and only up to the second."""
SHORTEST_RESPELT = 5
"""A shorter name with other vowels is usually another name, as with Tim and Tom."""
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
    expected: Vectors
    """That of the words that would answer it."""
    in_real_words: bool
    """One of its words, at least, is a known word of its language."""
    speakers: list[int]
    """The speakers whom the query names, by their numbers in the index."""
    people: dict[int, set[str]]
    """For each word that means a person, the entities that it may refer to: none for a stranger."""
    period: Period | None
    question_type: QuestionType | None
    question_words: int
    """The number of opening words, such as "how often", that give the question's type."""

    @property
    def is_question(self) -> bool:
        """It has a question mark or opens as a question does. Any other query is taken as keywords."""
        words = self.parse.words
        has_mark = any("?" in word.text or "¿" in word.text for word in words)
        return self.is_open_question or has_mark or (bool(words) and words[0].upos == "AUX")

    @property
    def is_open_question(self) -> bool:
        """It opens with a word such as "what" or "where", perhaps after a preposition."""
        parse, openings = self.parse, word_lists(self.parse.language).question_words
        first = next((at for at, word in enumerate(parse.words) if word.upos not in ("ADP", "PUNCT")), None)
        return bool(self.question_type) or (first is not None and phrase_starts_at(parse, first, openings))


def parse_query(graph: Graph, parse: Parse, now: datetime, time_settings: TimeSettings) -> Query:
    """Words that only frame the question, name a speaker or give the period do not become terms."""
    index, words = graph.index(SearchIndex), parse.words
    question_type, opening = _question_type(parse)
    period, time_words = _period(graph, parse, now, time_settings)
    speakers = _speakers(graph, parse)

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
    wanted = [
        _expand_term(index, parse, _with_defined_words(graph, parse, term)) for term in wanted[:MOST_TERMS]
    ]

    named = {term.word: resolve_person(graph, parse, term.word) for term in wanted}
    return Query(
        parse,
        wanted,
        word_vectors(parse, [term.word for term in wanted]),
        unpack(parse.vector)[0],
        expected_answer(parse),
        bool(question_type) or any(is_word(term.keys) for term in wanted) or _has_known_word(parse),
        list(dict.fromkeys(speakers.values())),
        {word: entity_ids for word, entity_ids in named.items() if entity_ids is not None},
        period,
        question_type,
        opening,
    )


def _has_known_word(parse: Parse) -> bool:
    """The parser's vocabulary has the adjectives, which the lexicon lacks."""
    words = (fold(word.text) for word in parse.words[:MOST_TERMS] if len(word.text) > 2)
    return any(known_lemma(word, upos, parse.language) for word in words for upos in ("ADJ", "NOUN"))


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


def _speakers(graph: Graph, parse: Parse) -> dict[int, int]:
    """For each word that is part of a speaker's name, that speaker's number.

    A name starts with the first name, which may be spelled another way unless someone else is called that.
    """
    known = [(name.split(), number) for name, number in graph.index(SearchIndex).speakers.items() if name]
    by_spelling = {name[0]: (name, number) for name, number in reversed(known)}
    by_sound = {_sound(first): speaker for first, speaker in by_spelling.items()}
    words = [fold(word.text) for word in parse.words]
    found: dict[int, int] = {}
    for place, word in enumerate(words):
        speaker = by_spelling.get(word)
        if not speaker and parse.words[place].upos == "PROPN" and not resolve_person(graph, parse, place):
            speaker = by_sound.get(_sound(word))
        if speaker:
            name, number = speaker
            rest = takewhile(name[1:].__contains__, words[place + 1 :])
            found |= dict.fromkeys(range(place, place + 1 + len(list(rest))), number)
    return found


def _sound(name: str) -> str:
    """What the spellings of a name share: "Mohammed" and "Muhamad" give "mhmd". A short name stays whole.

    The last letter is kept, since it tells Daniela from Daniel.
    """
    letters = re.sub(r"\B[aeiouy]+\B", "", name.replace("k", "c").replace("ph", "f"))
    sound = "".join(letter for letter, _ in groupby(letters))
    return sound if len(name) >= SHORTEST_RESPELT else name


def _with_defined_words(graph: Graph, parse: Parse, term: Term) -> Term:
    """A word that a clinician has defined finds its meaning, and the meaning finds the word."""
    found, asked = list(term.keys), parse.words[term.word].text
    for word, meaning in graph.index(EntityCorrections).meanings.items():
        # Of several words, the longest is likely to say the most.
        own, meant = (max(text.split(), key=len) for text in (word, meaning))
        both = [key for one in (own, meant) for key in keys(one, one, "NOUN", parse.language)]
        is_same_drug = substance_keys([asked]) == (substance_keys(meaning.split()) or None)
        if is_same_drug or fold(asked) in (fold(own), fold(meant)):
            found += both
    return Term(term.word, tuple(dict.fromkeys(found)))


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
    if index.postings.keys().isdisjoint(found) and not is_word(found) and len(word.text) >= SHORTEST_MISSPELT:
        spellings = Stemmer(parse.language, 0).stemWords(one_edit_away(fold(word.text)[:LONGEST_MISSPELT]))
        found += [stem for stem in spellings if stem in index.postings]
    return Term(term.word, tuple(dict.fromkeys(found)))
