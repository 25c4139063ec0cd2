"""The fact tagger: a trained head that makes the judgements which grammar cannot.

It reads a turn after the words said just before it, and says for each word whether it is part of a fact of
the patient's life. For a fact it gives the worth, the status, whose it is, and whether it is part of an event
and goes on with the episode before. For a noun or a name it says whether it means someone in that life.
It also marks the value and the amount of each claim, with its field and state.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, get_args
from zlib import crc32

import numpy as np
from msgspec import Struct

from graphcore.extract.event_types import named_type
from graphcore.extract.grammar import tables_of
from graphcore.extract.lexicon.names import name_sense
from graphcore.extract.lexicon.senses import noun_sense, verb_concept
from graphcore.extract.settings import CONTEXT_WORDS
from graphcore.language.scheme import Floats, Integers
from graphcore.model.claims import CHANGES, FIELDS, STATES, Change, Field, State
from graphcore.model.parse import ROOT, Language, Parse, Word
from graphcore.model.personal import Status
from graphcore.model.text import fold
from graphcore.model.vectors import WIDTH, unpack

FACT_TAGGER = "facts"
STATUSES: tuple[Status, ...] = get_args(Status)
OUTPUTS: dict[str, tuple[str, ...]] = {
    "span": ("outside", "begins", "inside"),
    "worth": ("either", "keep", "key"),
    "status": STATUSES,
    "subject": ("speaker", "person", "other"),
    "event": ("no", "yes"),
    "new_episode": ("no", "yes"),
    "person": ("no", "yes"),
    "value": ("outside", "begins", "inside", "points"),
    "amount": ("no", "yes"),
    "field": FIELDS,
    "state": STATES,
    "change": CHANGES,
    "holder": ("speaker", "other"),
}
"""The network chooses one value of each of these for each word.

A word `points` if it stands for a value that an earlier turn named: "it", "yes".
"""
KEYS, WORD_KEYS, BUCKETS = 12, 4, 16_384
"""Each word has so many hashed features. The first few name words."""

IN_A_SPAN = 0.25
"""A word with this probability of being in a fact is part of a candidate."""
SPLIT_ODDS = 0.8
"""A candidate ends before a word whose odds of beginning a fact, against continuing one, are higher."""
SLIGHT_DISCOUNT = 0.3
"""How much of its confidence a candidate loses if it is sure to be slight."""
IN_A_CLAIM = 0.2
"""A word with this probability of being in a value or an amount is part of a candidate."""

_ENDS = list(accumulate(map(len, OUTPUTS.values())))
COLUMNS = {name: slice(end - len(OUTPUTS[name]), end) for name, end in zip(OUTPUTS, _ENDS, strict=True)}


class Said(NamedTuple):
    """A turn as the tagger reads it."""

    parse: Parse
    by_speaker: bool
    """False for the words of whoever the speaker is talking to."""


class Subject(NamedTuple):
    """The probability that a clause is about the speaker, another individual, or anything else."""

    speaker: float
    person: float
    other: float


class FactSpan(Struct, frozen=True):
    """Words that may state a fact of the life, with the tagger's probabilities for them."""

    words: range
    confidence: float
    importance: float
    """From 0, a slight remark, to 1, a line of a clinician's short note."""
    statuses: dict[Status, float]
    event: float
    new_episode: float
    """Given that it is part of an event: that this is not the event which was last being told."""


class ClaimWords(Struct, frozen=True):
    """Words that may be a claim's value or amount, with the tagger's judgements of that claim."""

    words: tuple[Word, ...]
    points: bool
    """They only stand for the value."""
    confidence: float
    field: Field
    state: State
    change: Change
    is_speakers: bool


class Tags(Struct, frozen=True):
    """The tagger's judgements of one turn."""

    spans: list[FactSpan]
    """The candidates, in order. They never overlap."""
    subjects: list[Subject]
    """For each word, the subject of its clause."""
    people: list[float]
    """For each word, the probability that it names an individual in the patient's life."""
    values: Sequence[ClaimWords] = ()
    amounts: Sequence[ClaimWords] = ()
    asked: Sequence[ClaimWords] = ()
    """The values in the listener's last turn that this one confirms, denies or gives an amount for."""


def tag(parse: Parse, before: Sequence[Said]) -> Tags:
    """Tag a turn. `before` are the turns that led up to it, in order."""
    # Deferred, so that commands which only read do not load the heads.
    from graphcore.language.heads import label_words

    if not parse.words:
        return Tags([], [], [])
    scores = label_words(FACT_TAGGER, *_input(parse, before))
    context, own = np.split(_probabilities(scores), [-len(parse.words)])
    question = before[-1].parse.words[-CONTEXT_WORDS:] if before and not before[-1].by_speaker else ()
    asked = _values(context[len(context) - len(question) :], question)
    return Tags(*_facts(own), _values(own, parse.words), _amounts(own, parse.words), asked)


def _input(parse: Parse, before: Sequence[Said]) -> tuple[Floats, Integers]:
    """The vectors and keys of up to `CONTEXT_WORDS` earlier words, and of the turn."""
    end = min(CONTEXT_WORDS, sum(len(said.parse.words) for said in before)) + len(parse.words)
    vectors, keys = np.zeros((end, WIDTH), np.float32), np.zeros((end, KEYS), np.int64)
    for said in (Said(parse, by_speaker=True), *reversed(before)):
        if count := min(end, len(said.parse.words)):
            vectors[end - count : end] = unpack(said.parse.vectors[-count * 2 * WIDTH :])
            keys[end - count : end] = word_keys(said, len(said.parse.words) - count)
            end -= count
    return vectors, keys


def word_keys(said: Said, first: int = 0) -> list[tuple[int, ...]]:
    """The hashed features of each word from `first` on: spelling, meaning and place in the tree."""
    parse, language = said.parse, said.parse.language
    sentences, units = ({start for start, _ in ranges} for ranges in (parse.sentences, parse.units))
    rows = []
    for index, word in enumerate(parse.words[first:], first):
        head, feat = word if word.head == ROOT else parse.words[word.head], word.feats.get
        rows.append(
            (
                _bucket("head", language, head.lemma),
                *_lexical_keys(word.text, word.lemma, word.upos, language),
                _bucket("relation", word.upos, word.dep),
                _bucket("person", feat("Person"), feat("Number"), feat("PronType")),
                _bucket("tense", feat("Tense"), feat("Mood"), feat("VerbForm")),
                _bucket("governor", head.upos, head.dep, word.head > index),
                _bucket("place", index == 0, index in sentences, index in units, said.by_speaker),
            )
        )
    return rows


@lru_cache(maxsize=20_000)
def _lexical_keys(text: str, lemma: str, upos: str, language: Language) -> tuple[int, ...]:
    form, lemma = fold(text), fold(lemma)
    noun = noun_sense(lemma, form, language, owned=True) if upos in ("NOUN", "PROPN", "X", "ADJ") else None
    name = name_sense(form, language)
    return (
        _bucket("form", language, form),
        _bucket("lemma", language, lemma),
        _bucket("concept", noun.concept if noun else verb_concept(lemma, language)),
        _bucket("noun", noun and (noun.kind, noun.relationship, noun.kin, noun.plural)),
        _bucket("name", name and (name.kind, name.ambiguous), text[0].isupper(), text[0].isdigit()),
        _bucket("frame", tables_of(language).frame.get(lemma), bool(named_type(lemma, language))),
    )


@lru_cache(maxsize=50_000)
def _bucket(*feature: object) -> int:
    """Bucket 0 is left for padding."""
    return 1 + crc32(fold(str(feature)).encode(errors="replace")) % (BUCKETS - 1)


def _probabilities(scores: Floats) -> Floats:
    """The network's scores, as [word, output], scaled so that each judgement's add up to one."""
    odds = np.exp(scores.clip(-30, 30))
    totals = np.add.reduceat(odds, [column.start for column in COLUMNS.values()], axis=1)
    words: Floats = odds / totals.repeat([len(values) for values in OUTPUTS.values()], axis=1)
    return words


def _facts(words: Floats) -> tuple[list[FactSpan], list[Subject], list[float]]:
    spans = []
    for span in _candidates(words[:, COLUMNS["span"]].tolist(), IN_A_SPAN):
        # A clause has one subject and one status, so its words pool their evidence.
        pooled = slice(COLUMNS["worth"].start, COLUMNS["new_episode"].stop)
        mean = words[span.start : span.stop].mean(axis=0)
        words[span.start : span.stop, pooled] = mean[pooled]
        spans.append(_fact_span(span, mean.tolist()))
    subjects = [Subject(*row) for row in words[:, COLUMNS["subject"]].tolist()]
    return spans, subjects, words[:, COLUMNS["person"]][:, 1].tolist()


def _values(rows: Floats, words: Sequence[Word]) -> list[ClaimWords]:
    value = rows[:, COLUMNS["value"]]
    if not len(value) or value[:, 0].min() > 1 - IN_A_CLAIM:
        return []
    boundaries = [[outside, begins, inside + points] for outside, begins, inside, points in value.tolist()]
    return [_claim_words(span, rows, words, 1 - value[:, 0]) for span in _candidates(boundaries, IN_A_CLAIM)]


def _amounts(rows: Floats, words: Sequence[Word]) -> list[ClaimWords]:
    amount = rows[:, COLUMNS["amount"]][:, 1]
    if amount.max() < IN_A_CLAIM:
        return []
    boundaries = [[1 - chance, 0.0, chance] for chance in amount.tolist()]
    return [_claim_words(span, rows, words, amount) for span in _candidates(boundaries, IN_A_CLAIM)]


def _claim_words(span: range, rows: Floats, words: Sequence[Word], chances: Floats) -> ClaimWords:
    """The words at a candidate's edges stay only if they are half as likely as its likeliest."""
    best = float(chances[span.start : span.stop].max())
    first, *_, last = 2 * [index for index in span if chances[index] >= best / 2]
    mean = rows[first : last + 1].mean(axis=0)
    _, begins, inside, points = mean[COLUMNS["value"]].tolist()
    field, state, change, holder = (
        int(mean[COLUMNS[name]].argmax()) for name in ("field", "state", "change", "holder")
    )
    return ClaimWords(
        tuple(words[first : last + 1]),
        points > begins + inside,
        min(best * float(mean[COLUMNS["field"]][field]), 0.99),
        FIELDS[field],
        STATES[state],
        CHANGES[change],
        is_speakers=holder == 0,
    )


def _candidates(boundaries: list[list[float]], least: float) -> Iterator[range]:
    start = None
    for index, (outside, begins, inside) in enumerate([*boundaries, [1.0, 0.0, 0.0]]):
        in_a_span = 1 - outside >= least
        if start is not None and (not in_a_span or begins > SPLIT_ODDS * inside):
            yield range(start, index)
            start = None
        if in_a_span and start is None:
            start = index


def _fact_span(words: range, mean: list[float]) -> FactSpan:
    outside = mean[COLUMNS["span"]][0]
    slight, keep, key = mean[COLUMNS["worth"]]
    return FactSpan(
        words,
        confidence=(1 - outside) * (1 - SLIGHT_DISCOUNT * slight),
        importance=keep / 2 + key,
        statuses=dict(zip(STATUSES, mean[COLUMNS["status"]], strict=True)),
        event=mean[COLUMNS["event"]][1],
        new_episode=mean[COLUMNS["new_episode"]][1],
    )
