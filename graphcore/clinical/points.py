"""Cuts a turn into points: the shortest stretches of its words that can be quoted alone.

A point is a unit, or part of a long one, without the fillers at its ends. It is never parted from the words
that deny, suppose or attribute it, and a short reply comes with its question.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from graphcore.clinical.amounts import RULERS, amounts
from graphcore.clinical.goal_words import goal_words
from graphcore.clinical.phrases import Stretch
from graphcore.extract.grammar import Cue, grammar_of, is_back_channel, tables_of
from graphcore.extract.lexicon.people import is_group
from graphcore.extract.lexicon.vocabulary import story_words
from graphcore.model.by_turn import ByTurn
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.lead_in import LeadIn, lead_in
from graphcore.model.parse import Language
from graphcore.model.personal import Excerpt, Relation, Unit
from graphcore.model.sessions import can_answer, same_speaker
from graphcore.model.text import fold
from graphcore.model.truth import Flag, Turn
from graphcore.search.results import Quote
from graphcore.search.views import is_listed

LONG_UNIT = 14
"""In words, like all these lengths. A longer unit is cut between its clauses."""
LOOSE_WORDS, FARTHEST_BREAK = 3, 7
"""So many words may stay at either end of a long unit. Its clause is followed so far, to reach a break."""
SHORT_REPLY = 5
"""An answer of up to this length is not understood without its question."""
LONGEST_QUESTION = 20
LONGEST_PHRASE = 3
LONGEST_PASSAGE = 35
STEM, SHORTEST_WORD, LONGEST_WORD = 5, 3, 20
"""In letters. Words are compared by their first five, and those of under three seldom carry content."""

_WORD = re.compile(r"\[[^][]*\]|\w+(?:['’.,:/-]\w+)*[%'’]?")
"""A word, a number, or a transcriber's note in brackets."""
_PAUSE = re.compile(r"[,;:.!?…–—]|--")
_SENTENCE_END = re.compile(r"[.!?…]")
_OPENING_MARKS, _CLOSING_MARKS = '£$€¿¡"“«(', '€%.!?"”»)'
_FILLERS: tuple[Cue, ...] = ("stalling", "consequence", "contrast", "connective")
_JOINING: tuple[Cue, ...] = ("consequence", "contrast", "connective", "reason")
_PARTICLES = ("agreement", "disagreement")


class Point(NamedTuple):
    turn: Turn
    start: int
    end: int
    relations: tuple[Relation, ...]
    question: LeadIn | None = None
    """The question that it answers, or the start of its sentence."""

    @property
    def words(self) -> str:
        return self.turn.text[self.start : self.end]

    @property
    def length(self) -> int:
        """How many words there are to read, with the question."""
        return len(self.words.split()) + (len(self.question.words.split()) if self.question else 0)

    @property
    def is_fragment(self) -> bool:
        """Whether its clauses have no finite verb, and so lean on the words before them."""
        return bool(self.relations) and all(one.is_fragment for one in self.relations)

    @property
    def stands_alone(self) -> bool:
        """False for a scrap with no verb, or with next to no content, that answers no question."""
        is_own = any(SELF in one.subjects for one in self.relations)
        says_enough = len(self.content) > (0 if is_own else 1)
        is_scrap = self.is_fragment and len(self.words.split()) <= SHORT_REPLY
        return bool(self.question) or (says_enough and not is_scrap)

    @property
    def content(self) -> frozenset[str]:
        """The stems of its content words, and its numbers."""
        return _content(self.words, self.turn.language or "en")

    def quote(self, graph: Graph) -> Quote:
        turn = self.turn
        return Quote(
            turn.id, graph.local_day(turn.said_at), self.words, turn.role, turn.speaker, self.question
        )

    def meets(self, other: "Point") -> bool:
        return self.overlaps(other.turn.id, other.start, other.end)

    def overlaps(self, turn_id: str, start: int, end: int) -> bool:
        return turn_id == self.turn.id and start < self.end and self.start < end


def points_of(graph: Graph, turn: Turn) -> list[Point]:
    """The turn's points, in order. They never overlap, and leave out what a clinician marked as false."""
    by_turn = graph.index(ByTurn)
    units, relations = by_turn.units(turn.id), sorted(by_turn.relations(turn.id), key=lambda one: one.start)
    text, points = _Text(turn.text, turn.language or "en"), []
    for run in _runs(text, units, relations):
        told = [one for one in relations if run[0].start <= one.start < run[-1].end]
        # A courtesy can end a unit that tells something: "and it was nothing, thank God".
        is_long = len(text.words(run[0].start, run[-1].end)) > SHORT_REPLY
        acts = ("inform", "answer", "thanking") if is_long else ("inform", "answer")
        informs = told or any(unit.act in acts for unit in run)
        if informs and not any(unit.is_false for unit in run):
            for start, end, own in _pieces(text, run[0].start, run[-1].end, told):
                if span := text.trimmed(start, end, own):
                    points.append(Point(turn, *span, tuple(own), lead_in(graph, turn.id, *span)))
    return _with_question(graph, turn, units, points)


def point_at(graph: Graph, said: Relation | Claim | Excerpt) -> Point:
    """The shortest point that holds those words."""
    turn, start, end = graph.turns[said.turn_id], said.start, said.end
    around = [point for point in points_of(graph, turn) if point.overlaps(turn.id, start, end)]
    units = [unit for unit in graph.index(ByTurn).units(turn.id) if unit.start < end and start < unit.end]
    if whole := around or units:
        start, end = whole[0].start, whole[-1].end
    answers = not isinstance(said, Excerpt) and said.lead_in
    is_bare = not around and len(turn.text.split()) <= SHORT_REPLY
    question = around[0].question if around else None
    if not question and (answers or is_bare):
        question = question_before(graph, turn)
    return exact_point(graph, turn, start, end, question)


def quoted_point(graph: Graph, said: Quote) -> Point:
    """A quotation's own words, with its lead-in."""
    turn = graph.turns[said.turn_id]
    start = turn.text.index(said.words)
    return exact_point(graph, turn, start, start + len(said.words), said.lead_in)


def flagged_point(graph: Graph, flag: Flag) -> Point | None:
    """The words of a disclosure, with the question about safety that they answer."""
    turn = graph.turns.get(flag.turn_id)
    if not turn or (start := turn.text.find(flag.words, flag.start or 0)) < 0:
        return None
    question = question_before(graph, turn) if flag.question else None
    return exact_point(graph, turn, start, start + len(flag.words), question)


def exact_point(graph: Graph, turn: Turn, start: int, end: int, question: LeadIn | None = None) -> Point:
    """Those words and no others."""
    relations = (one for one in graph.index(ByTurn).relations(turn.id) if one.start < end and start < one.end)
    return Point(turn, start, end, tuple(relations), question)


def reply_after(graph: Graph, turn: Turn) -> Point | None:
    """The start of the speaker's next turn, if a question came between that is not a routine measure."""
    following = graph.index(ByTurn).first_after(turn, 2)
    if len(following) < 2 or not (same_speaker(turn, reply := following[1]) and can_answer(turn, reply)):
        return None
    ends = [sentence.end for sentence in Stretch(reply.text).sentences()]
    end = max((end for end in ends if len(reply.text[:end].split()) <= LONGEST_PASSAGE), default=0)
    question = question_before(graph, reply)
    measured = (one.measure for one in amounts(graph, reply.said_at, following) if one.words.start < end)
    if not (end and question) or any(
        one.kind != "substance" and one.subject not in RULERS for one in measured
    ):
        return None
    return exact_point(graph, reply, 0, end, question)


def joined(points: Sequence[Point], goes_on: Callable[[Point, Point], bool] | None = None) -> list[Point]:
    """Make one of the neighbouring points of a sentence, and of those of which `goes_on` is true."""
    merged = list(points[:1])
    for point in points[1:]:
        last = merged[-1]
        fits = len(point.turn.text[last.start : point.end].split()) <= LONGEST_PASSAGE
        is_wanted = goes_on_sentence(last, point) or (
            goes_on and _are_neighbours(last, point) and goes_on(last, point)
        )
        if fits and is_wanted:
            merged[-1] = last._replace(end=point.end, relations=last.relations + point.relations)
        else:
            merged.append(point)
    return merged


def goes_on_sentence(last: Point, point: Point) -> bool:
    """Whether the point comes straight after the other, in the same sentence."""
    return _are_neighbours(last, point) and not _SENTENCE_END.search(
        point.turn.text, last.end - 1, point.start
    )


def _are_neighbours(last: Point, point: Point) -> bool:
    return last.turn.id == point.turn.id and len(_WORD.findall(point.turn.text, last.end, point.start)) <= 1


def leans_back(graph: Graph, point: Point) -> bool:
    """Whether the point means something by a pronoun, or by no word, that an earlier one may have named."""
    pronouns = map(tables_of(point.turn.language or "en").pronoun.get, Stretch(point.words).tokens)
    # In Italian and Spanish "la" and "lo" are articles too, and the subject is mostly left unspoken.
    spells_subjects = not grammar_of(point.turn.language or "en").null_subjects
    has_pronoun = spells_subjects and any(one and one.person == 3 for one in pronouns)
    return has_pronoun or point.is_fragment or bool(unnamed_people(graph, point))


def unnamed_people(graph: Graph, point: Point) -> tuple[str, ...]:
    """The names of the people who take part in the point's first clause, if its words do not name them."""
    said = set(Stretch(point.words).tokens)
    ids = dict.fromkeys(one for first in point.relations[:1] for one in first.subjects + first.others)
    people = (one for one in map(graph.entities.__getitem__, ids) if is_listed(one) and not is_group(one))
    return tuple(
        one.name for one in people if said.isdisjoint(Stretch(" ".join((one.name, *one.aliases))).tokens)
    )


def question_before(graph: Graph, turn: Turn) -> LeadIn | None:
    """The last sentence of the other speaker's turn just before this one, if it may be a question."""
    asking = graph.index(ByTurn).before(turn)
    if not asking or turn.follows_gap or same_speaker(asking, turn) or not can_answer(asking, turn):
        return None
    sentences = (sentence.said for sentence in Stretch(asking.text).sentences())
    is_punctuated = _PAUSE.search(asking.text)
    asked = [one for one in sentences if "?" in one or not is_punctuated]
    if not asked or is_back_channel(asked[-1], turn.language or "en"):
        return None
    words = asked[-1].strip()
    while len(words.split()) > LONGEST_QUESTION and (pause := _PAUSE.search(words[:-1])):
        words = words[pause.end() :].strip()
    fits = 0 < len(words.split()) <= LONGEST_QUESTION
    return LeadIn(asking.id, words, asking.role, asking.speaker) if fits else None


class _Text:
    """A turn's words, with the grammar's set phrases."""

    def __init__(self, text: str, language: Language) -> None:
        self.text, self.language = text, language

    def words(self, start: int, end: int) -> list[re.Match[str]]:
        return list(_WORD.finditer(self.text, start, end))

    def has(self, start: int, end: int, *cues: Cue) -> bool:
        words = (fold(word[0]) for word in self.words(start, end))
        phrases = _phrases(self.language, cues)
        return any(word in phrases or word[-3:] in phrases & {"n't"} for word in words)

    def trimmed(self, start: int, end: int, relations: Sequence[Relation]) -> tuple[int, int] | None:
        """The stretch without the fillers and notes at its ends. Words of the relations always stay."""
        words = self.words(start, end)
        first = min((one.start for one in relations), default=end)
        last = max((one.end for one in relations), default=end)
        while count := self._filler([word for word in words[:LONGEST_PHRASE] if word.end() <= first]):
            del words[:count]
        while count := self._filler([w for w in words[-LONGEST_PHRASE:] if w.start() >= last], closes=True):
            del words[-count:]
        if not words:
            return None
        start, end = words[0].start(), words[-1].end()
        return (
            len(self.text[:start].rstrip(_OPENING_MARKS)),
            len(self.text) - len(self.text[end:].lstrip(_CLOSING_MARKS)),
        )

    def _filler(self, words: Sequence[re.Match[str]], *, closes: bool = False) -> int:
        """How many of the first words, or of the last, are a filler. A hedge or a time is none."""
        for count in range(len(words), 0, -1):
            phrase = words[-count:] if closes else words[:count]
            folded = " ".join(fold(word[0]) for word in phrase)
            is_noise = count == 1 and is_back_channel(folded, self.language)
            # "Not right" and "all I know" end in no filler: those close a clause only after a pause.
            is_apart = not closes or self.follows_pause(phrase[0].start()) or folded.startswith("[")
            is_filler = folded in _fillers(self.language)
            if (is_filler and count == 1) or (is_apart and (is_noise or is_filler)):
                return count
        return 0

    def follows_pause(self, place: int) -> bool:
        return bool(_PAUSE.search(self.text[max(0, place - 2) : place]))

    def clause_start(self, start: int, relation: Relation, last: Relation | None) -> int | None:
        """Where the relation's clause can be parted from the words since `start`, if anywhere."""
        place, before = relation.start, self.words(last.end if last else start, relation.start)
        if relation.only_dates or relation.status == "reported":
            return None
        if relation.status not in ("happened", "negated") or relation.modality:
            # Earlier words may be what makes it a fear or a wish. Only a conjunction shows a fresh start.
            is_under_last = not last or (last.status, last.modality) == (relation.status, relation.modality)
            is_free = before and not is_under_last and not self.has(start, place, "condition")
            return before[-1].start() if is_free and self.has(before[-1].start(), place, *_JOINING) else None
        for earlier in reversed(before[-LOOSE_WORDS - 1 :]):
            if self.follows_pause(place):
                return place
            if self.has(earlier.start(), place, "condition", "simultaneous", "question_word", "negation"):
                return None
            if self.has(earlier.start(), place, *_JOINING):
                return earlier.start()
            place = earlier.start()
        return place if self.follows_pause(place) else None

    def clause_end(self, end: int, relation: Relation) -> int:
        """The first break after the relation, or its own end if that is far. A condition is kept."""
        words = self.words(relation.end, end)
        if len(words) <= LOOSE_WORDS or self.has(relation.end, end, "condition", "joking"):
            return end
        ends = [relation.end, *(word.end() for word in words[:FARTHEST_BREAK])]
        breaks = (place for place, word in zip(ends, words, strict=False) if self.breaks_before(word.start()))
        whole = (place for place in ends if not self.is_open(place))
        return next(breaks, None) or next(whole, end)

    def breaks_before(self, place: int) -> bool:
        """Whether the word there follows a pause, or is a conjunction."""
        word = _WORD.match(self.text, place)
        return self.follows_pause(place) or not word or self.has(*word.span(), *_JOINING)

    def is_open(self, end: int) -> bool:
        """Whether the last word up to there is an article, a preposition or the like."""
        last = Stretch(self.text, max(0, end - LONGEST_WORD), end).tokens[-1:]
        return not _function_words(self.language).isdisjoint(last)

    def opens_relative(self, place: int) -> bool:
        word = _WORD.match(self.text, place)
        return word is not None and fold(word[0]) in grammar_of(self.language).relatives


@lru_cache(maxsize=2_000)
def _content(text: str, language: Language) -> frozenset[str]:
    words = set(Stretch(text).tokens) - _function_words(language) - story_words(language).empty
    return frozenset(word[:STEM] for word in words if len(word) >= SHORTEST_WORD or word[0].isdigit())


@cache
def _function_words(language: Language) -> frozenset[str]:
    return goal_words(language).function_words | goal_words(language).determiners


@cache
def _phrases(language: Language, cues: tuple[Cue, ...]) -> frozenset[str]:
    return frozenset().union(*(grammar_of(language).cues.get(cue, ()) for cue in cues))


@cache
def _fillers(language: Language) -> frozenset[str]:
    meaningful: tuple[Cue, ...] = ("possibility", "unlike_before", "negation", "condition")
    return _phrases(language, _FILLERS) - _phrases(language, meaningful)


def _runs(text: _Text, units: Sequence[Unit], relations: Sequence[Relation]) -> list[list[Unit]]:
    """The units, with those together that would mislead apart."""
    runs = [[unit] for unit in units[:1]]
    for earlier, unit in pairwise(units):
        if _belongs_with(text, earlier, unit, relations):
            runs[-1].append(unit)
        else:
            runs.append([unit])
    return runs


def _belongs_with(text: _Text, earlier: Unit, unit: Unit, relations: Sequence[Relation]) -> bool:
    """Whether the unit finishes the clause before, is under its "I'm afraid", or takes it back."""
    before = [one for one in relations if earlier.start < one.end and one.start < earlier.end]
    if any(one.end > unit.start for one in before):
        return True
    if not before or _SENTENCE_END.search(text.text, earlier.end - 1, unit.start):
        return False
    is_mid_phrase = not text.breaks_before(unit.start) and text.is_open(earlier.end)
    if is_mid_phrase or text.opens_relative(unit.start):
        return True
    own = next((one for one in relations if unit.start <= one.start < unit.end), None)
    if own and own.status in ("hypothetical", "reported"):
        return (own.status, own.modality) == (before[-1].status, before[-1].modality)
    is_short = len(text.words(unit.start, unit.end)) <= SHORT_REPLY
    return is_short and unit.act == "inform" and text.has(unit.start, unit.end, "contrast")


def _pieces(
    text: _Text, start: int, end: int, relations: Sequence[Relation]
) -> Iterator[tuple[int, int, list[Relation]]]:
    """A short run whole, and a long one clause by clause, each piece with its relations."""
    if not relations or len(text.words(start, end)) <= LONG_UNIT:
        yield start, end, list(relations)
        return
    own: list[Relation] = []
    for relation in relations:
        last = max(own, key=lambda one: one.end, default=None)
        is_apart = not last or last.end <= relation.start
        if is_apart and (cut := text.clause_start(start, relation, last)) is not None:
            if last:
                yield start, text.clause_end(cut, last), own
            if last or len(text.words(start, cut)) > LOOSE_WORDS:
                start, own = cut, []
        own.append(relation)
    yield start, text.clause_end(end, max(own, key=lambda one: one.end)), own


def _with_question(graph: Graph, turn: Turn, units: Sequence[Unit], points: list[Point]) -> list[Point]:
    """Give a reply its question if it has no verb, or is short and vague or after a "yes" or "no"."""
    if not points:
        return points
    first = points[0]
    particle = next((unit for unit in units if unit.end <= first.start and unit.act in _PARTICLES), None)
    is_short = len(first.words.split()) <= SHORT_REPLY
    opening = tables_of(turn.language or "en").pronoun.get(next(iter(Stretch(first.words).tokens), ""))
    says_little = len(first.content) <= 1 or (opening is not None and opening.person == 3)
    goes_on = len(points) > 1 and goes_on_sentence(first, points[1])
    is_bare = first.is_fragment or (is_short and says_little and not goes_on)
    if (is_bare or (particle and is_short)) and (question := first.question or question_before(graph, turn)):
        points[0] = first._replace(start=particle.start if particle else first.start, question=question)
    return points
