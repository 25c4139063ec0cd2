"""Joins a sentence that a listener's "mm-hm" has cut in two: "I was diagnosed with" … "diabetes in 2010".

The two halves are parsed again as one text, and the parser decides whether they are one sentence. Each turn
keeps its own words and its own parse.
"""

from collections.abc import Callable
from itertools import groupby, takewhile
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from graphcore.extract.completion import BORROWED_END, Completion, assembled
from graphcore.extract.statements import Statement
from graphcore.extract.tagger import Tags
from graphcore.extract.tree import VERBAL, Tree
from graphcore.model.parse import ROOT, Language, Parse, Word
from graphcore.model.personal import Excerpt
from graphcore.model.truth import Turn
from graphcore.model.vectors import WIDTH

LONGEST_HALF = 24
"""In words: how much is parsed again on each side of the cut."""
VERB_REACH = 5
"""A turn that has a conjugated verb within so many words opens with a clause of its own."""
_FULL_STOPS = (".", "!", "?")
_LOOSE = ("conj", "parataxis", "discourse", "punct", "cc")
"""The relations that join two clauses which can be understood apart."""

Parser = Callable[[str, Language], Parse]


class RunOn(NamedTuple):
    """A turn's parse with the start of its first sentence, and the fields of `Completion` that place it."""

    parse: Parse
    lead_in: Excerpt
    opening: range

    def completion(self, joined: Tags, own: Tags) -> Completion:
        """Take the fact that spans the cut from the `joined` tags, and the rest from the turn's `own`."""
        words = self.parse.words
        shift = len(words) - len(own.subjects)
        across = [one for one in joined.spans if words[one.words[0]].start < 0 <= words[one.words[-1]].start]
        end = max([shift, *(one.words.stop for one in across)])
        moved = (
            replace(one, words=range(max(end, one.words.start + shift), one.words.stop + shift))
            for one in own.spans
        )
        tags = replace(
            own,
            spans=across + [one for one in moved if len(one.words) > bool(across and one.words.start == end)],
            subjects=joined.subjects[:end] + own.subjects[end - shift :],
            people=joined.people[:end] + own.people[end - shift :],
        )
        return Completion(self.parse, tags, self.lead_in, self.opening)


def join(
    earlier: tuple[Turn, Parse], later: tuple[Turn, Parse], parser: Parser, *, interrupted: bool
) -> RunOn | None:
    """Join the later turn to the sentence that the same speaker left unfinished, if it goes on with that.

    `interrupted` says that a listener spoke in between. Otherwise the sentence must be plainly cut.
    """
    (first_turn, first), (turn, parse) = earlier, later
    tail, head = _last_words(first), _first_words(parse)
    if not (tail and head and first.language == parse.language):
        return None
    marks = first_turn.text[tail[-1].end :].strip()
    is_open = _needs_more(tail[-1])
    # A speech recogniser ends every turn with a full stop: "I was diagnosed with." "Diabetes."
    is_rest = head[0].text.islower() or (is_open and not any(word.upos in VERBAL for word in head))
    is_stopped = marks in _FULL_STOPS and not is_rest
    if is_stopped or "?" in marks or not (is_open or (interrupted and _lacks_a_clause(tail, head))):
        return None
    begun = first_turn.text[tail[0].start : tail[-1].end]
    joined = parser(f"{begun} {turn.text[head[0].start : head[-1].end]}", parse.language)
    cut = sum(word.start < len(begun) for word in joined.words)
    bridges = [
        index
        for index, word in enumerate(joined.words)
        if word.head != ROOT and (index < cut) != (word.head < cut) and word.dep not in _LOOSE
    ]
    if not bridges or [word.text for word in joined.words[cut:]] != [word.text for word in head]:
        return None
    start, end = next(unit for unit in joined.units if unit[0] <= bridges[0] < unit[1])
    lead_in = Excerpt(first_turn.id, tail[0].start + joined.words[min(start, cut - 1)].start, tail[-1].end)
    opening = range(head[0].start, head[max(0, end - 1 - cut)].end)
    return RunOn(_spliced(joined, cut, parse, head), lead_in, opening)


def _lacks_a_clause(tail: list[Word], head: list[Word]) -> bool:
    """Whether one half cannot stand alone. Two whole clauses gain nothing from being parsed together."""
    opening = takewhile(lambda word: word.upos not in ("PUNCT", "CCONJ", "SCONJ"), head[:VERB_REACH])
    has_own_verb = any(word.feats.get("VerbForm") == "Fin" for word in opening)
    is_hanging = tail[-1].upos in ("AUX", "PART", "PRON") or not any(word.upos in VERBAL for word in tail)
    return head[0].upos not in ("CCONJ", "SCONJ") and (is_hanging or not has_own_verb)


def _needs_more(word: Word) -> bool:
    """Whether a sentence seldom ends with the word."""
    return word.upos in ("ADP", "DET", "SCONJ") and word.dep != "compound:prt"


def _last_words(parse: Parse) -> list[Word]:
    """The end of the last sentence, from the start of a unit, without its closing marks."""
    end = max((index + 1 for index, word in enumerate(parse.words) if word.upos != "PUNCT"), default=0)
    least = max((start for start, _ in parse.sentences if start < end), default=0)
    starts = (start for start, _ in parse.units if max(least, end - LONGEST_HALF) <= start < end)
    return list(parse.words[next(starts, max(0, end - LONGEST_HALF)) : end])


def _first_words(parse: Parse) -> list[Word]:
    """The start of the first sentence, to the end of a unit, without its opening marks."""
    start = next((index for index, word in enumerate(parse.words) if word.upos != "PUNCT"), len(parse.words))
    most = next((end for _, end in parse.sentences if end > start), 0)
    ends = (end for _, end in parse.units if start < end <= min(most, start + LONGEST_HALF))
    return list(parse.words[start : max(ends, default=start + LONGEST_HALF)])


def _spliced(joined: Parse, cut: int, parse: Parse, head: list[Word]) -> Parse:
    """The parse with the joined sentence in the place of its `head`."""
    new, own = Tree(joined).nodes, Tree(parse).nodes
    start, shift = parse.words.index(head[0]), BORROWED_END - joined.words[cut - 1].end
    for node in new[:cut]:
        node.word = replace(node.word, start=node.word.start + shift, end=node.word.end + shift)
    for node, word in zip(new[cut:], head, strict=True):
        node.word = replace(node.word, start=word.start, end=word.end)
    parts = (own[:start], new, own[start + len(head) :])
    sentences = [list(words) for part in parts for _, words in groupby(part, attrgetter("sentence"))]
    row = 2 * WIDTH
    vectors = parse.vectors[: start * row] + joined.vectors + parse.vectors[(start + len(head)) * row :]
    return replace(assembled(sentences, parse), vectors=vectors)


def is_cut_short(statement: Statement, tree: Tree) -> bool:
    """Whether the turn ends before the statement has said anything: "I was diagnosed with"."""
    last = next((word for word in reversed(tree.nodes) if word.upos != "PUNCT"), None)
    is_open = last and _needs_more(last.word) and last in statement.words
    is_stranded = statement.clause.link != "main" or tree.nodes[-1].form in _FULL_STOPS
    return bool(is_open) and not (is_stranded or statement.others or statement.times)
