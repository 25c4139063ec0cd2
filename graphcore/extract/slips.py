"""Finds the words in which a speaker corrects a time: "in 1971, sorry, I mean 1972".

It goes by the words alone, since no parser makes a sound tree of them. `redating.py` applies a correction to
what an earlier turn said.
"""

from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

from msgspec.structs import replace

from graphcore.extract.grammar import Cue
from graphcore.extract.tree import VERBAL, Node, Tree
from graphcore.language.conjugation import readings
from graphcore.time.find import TimeExpression, bare_years

NEAR_YEARS = 10
"""Unless the wrong year is named, a slip is taken to be out by no more than this."""
CORRECTING: set[Cue] = {"amending", "mistaken"}

_FILLERS: set[Cue] = {
    *CORRECTING, "own_words", "apology", "agreement", "disagreement", "feedback", "stalling", "negation",
    "possibility", "connective",
}  # fmt: skip
_FUNCTION_WORDS = ("PUNCT", "INTJ", "CCONJ", "SCONJ", "ADP", "DET", "AUX", "PART")
_STOPS = frozenset(".?!")


class Amendment(NamedTuple):
    """Words that only give the right time in place of a wrong one."""

    words: range
    right: TimeExpression
    wrong: TimeExpression | None
    """The slip, if these words repeat it: "not 1971"."""
    is_explicit: bool
    """They name the slip or own to one, and are more than a "no" or a "sorry"."""
    is_bare: bool
    """`right` is a number that only its place makes a year."""

    def may_correct(self, year: int | None) -> bool:
        """Whether the slip can be a time that names this year, or no year."""
        wrong, right = year_in(self.wrong) if self.wrong else None, year_in(self.right)
        if wrong is not None:
            return year is not None and years_apart(wrong, year) == 0
        if self.is_bare and right is not None:
            return year is not None and (right >= 100 or years_apart(right, year) <= NEAR_YEARS)
        return True


class Slips:
    """A turn's amendments, and the times that it says are wrong."""

    def __init__(self, tree: Tree, expressions: Sequence[TimeExpression]) -> None:
        self._tree = tree
        self.amendments: list[Amendment] = []
        self.disowned: list[TimeExpression] = []
        if not any(node.cues & {*CORRECTING, "own_words", "negation"} for node in tree.nodes):
            return
        self._bare = bare_years(tree.parse, expressions)
        dates = (one for one in expressions if one.match.symbol == "TIME" and one.anchor_word is None)
        self._times = sorted((*dates, *self._bare), key=lambda time: time.start)
        self._time_at = {index: time for time in self._times for index in range(time.start, time.end)}
        self.disowned = list(filter(self._is_disowned, self._times))
        self.amendments = list(self._amendments())

    def slip_before(self, amendment: Amendment) -> TimeExpression | None:
        """The time in the same turn that an amendment corrects, if any."""
        amending = {index for one in self.amendments for index in one.words}
        earlier = [
            one for one in self._times if one.end <= amendment.words.start and one.start not in amending
        ]
        if not earlier or earlier[-1] in self._bare or not amendment.may_correct(year_in(earlier[-1])):
            return None
        between = self._tree.nodes[earlier[-1].end : amendment.words.start]
        between = [word for word in between if word.index not in amending]
        # "In 1971 I weighed 70, no, 72", and "We met in 1970. Then Tom was born. No, that was in 1975."
        is_of_another = (amendment.is_bare and any(word.upos == "NUM" for word in between)) or (
            not amendment.is_explicit and any(map(ends_sentence, between))
        )
        return None if is_of_another else earlier[-1]

    def _amendments(self) -> Iterator[Amendment]:
        nodes, reached = self._tree.nodes, 0
        for right in self._times:
            if right.start < reached or self._says_nothing(nodes[right.start]):
                continue
            start, end = right.start, right.end
            while start > reached and self._says_nothing(nodes[start - 1]):
                start -= 1
            while end < len(nodes) and not ends_sentence(nodes[end]) and self._says_nothing(nodes[end]):
                end += 1
            lead, tail = nodes[start : right.start], nodes[right.end : end]
            wrong = next((one for one in self.disowned if start <= one.start < end), None)
            cues = {cue for word in (*lead, *tail * self._is_closed(end)) for cue in word.cues}
            # "We married in 1972, not 1971" tells of the wedding, and is no mere amendment.
            is_apart = start == 0 or any(word.upos == "PUNCT" or word.cues & CORRECTING for word in lead)
            is_marked = wrong or cues & CORRECTING or ("contrast" in cues and self._is_quoted(start))
            is_complete = self._is_complete(lead, tail, end) or (wrong and wrong.start > right.start)
            if is_marked and is_apart and is_complete:
                reached = end if self._is_closed(end) else max(right.end, wrong.end if wrong else 0)
                is_explicit = bool(wrong) or "mistaken" in cues
                is_bare = right in self._bare
                yield Amendment(range(start, reached), self._trimmed(right), wrong, is_explicit, is_bare)

    def _trimmed(self, time: TimeExpression) -> TimeExpression:
        """The time, without the "it was" among its words."""
        words = self._tree.nodes[time.start : time.end]
        own = list(dropwhile(lambda word: word.upos in ("PRON", *VERBAL), words))
        return replace(time, words=self._tree.said(own)) if own and year_in(time) is not None else time

    def _is_closed(self, end: int) -> bool:
        return end == len(self._tree.nodes) or ends_sentence(self._tree.nodes[end])

    def _is_complete(self, lead: Sequence[Node], tail: Sequence[Node], end: int) -> bool:
        """Whether the time does not open a clause of its own, as in "No, in 1972 we moved"."""
        if self._is_closed(end) or any(word.upos in ("CCONJ", "SCONJ") for word in tail):
            return True
        if not lead or lead[0].index == 0 or any(map(ends_sentence, lead)):
            return False
        # "In 1971, no, in 1972 we moved": the clause has yet to begin.
        before = (word for word in self._tree.nodes[: lead[0].index] if word.sentence == lead[0].sentence)
        return any(word.upos == "PUNCT" for word in tail) or not any(word.upos in VERBAL for word in before)

    def _is_quoted(self, index: int) -> bool:
        """Whether the sentence up to here repeats the speaker's own words: "I told you that it was…"."""
        sentence = self._tree.nodes[index].sentence
        return any(
            "own_words" in word.cues and word.sentence == sentence for word in self._tree.nodes[:index]
        )

    def _says_nothing(self, word: Node) -> bool:
        if time := self._time_at.get(word.index):
            return time in self.disowned or self._dates_the_slip(time)
        pronoun = self._tree.pronoun(word)
        if word.cues & _FILLERS or word.upos in _FUNCTION_WORDS or self._is_being(word):
            return True
        is_hedge = "think" in (self._tree.tables.frame.get(one.lemma) for one in (word, word.head or word))
        return is_hedge or (word.upos == "PRON" and (pronoun is None or pronoun.refers_to != "person"))

    def _is_being(self, word: Node) -> bool:
        """Whether it can be a verb such as "was" or "happened". The parser may take "fue" for going."""
        others = readings(word.word.text, self._tree.language) if word.upos == "VERB" else ()
        return not self._tree.grammar.happening.isdisjoint((word.lemma, *(one.lemma for one in others)))

    def _dates_the_slip(self, time: TimeExpression) -> bool:
        """Whether it is the time at which the slip was made: "I said 1971 LAST WEEK"."""
        follows = {one.end for one in self.disowned}
        is_beside = time.start in follows or "own_words" in self._tree.nodes[time.start - 1].cues
        return is_beside and year_in(time) is None

    def _is_disowned(self, time: TimeExpression) -> bool:
        """Whether it follows "not", "it wasn't" or "I said". An English "no" denies only what came before."""
        grammar = self._tree.grammar
        for word in reversed(self._tree.nodes[: time.start]):
            is_denial = "negation" in word.cues and (
                "disagreement" not in word.cues or word.form == grammar.answering.negator
            )
            if is_denial or "own_words" in word.cues:
                return is_denial or (year_in(time) is not None and self._is_taken_back(word, time))
            is_link = word.upos in ("ADP", "DET", "AUX", "SCONJ") or self._is_being(word)
            if word.index in self._time_at or not (is_link or word.rel in ("nsubj", "expl")):
                break
        return False

    def _is_taken_back(self, said: Node, time: TimeExpression) -> bool:
        """Whether "I said 1971" goes on to a "but" or a correction, unlike "as I said, in 1971"."""
        rest = self._tree.nodes[time.end :]
        return "stalling" not in said.cues and any(word.cues & {"contrast", *CORRECTING} for word in rest)


def ends_sentence(word: Node) -> bool:
    return word.form in _STOPS


def year_in(time: TimeExpression) -> int | None:
    """The year as said, perhaps in two figures."""
    year = time.match.find("year")
    return int(year.value) if year and year.value.isdecimal() else None


def years_apart(one: int, other: int) -> int:
    """Either may be in two figures."""
    return min((one - other) % 100, (other - one) % 100)
