"""Functional units (Personal Space Graph §3): the stretches of a sentence that each do one thing.

A main clause keeps its subordinate clauses. A coordinated or juxtaposed clause is a unit of its own,
and so are the interjections and forms of address at either end of a sentence.
"""

from collections.abc import Sequence
from itertools import pairwise

from graphcore.model.parse import ROOT, Word

_BESIDE = ("conj", "parataxis")
_OF_A_CLAUSE = ("nsubj", "cop", "aux")
_ASIDES = ("discourse", "vocative")


def find_units(words: Sequence[Word], sentences: Sequence[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    starts = [start for first, end in sentences for start in _starts(words, first, end)]
    return tuple(pairwise([*starts, len(words)]))


def _starts(words: Sequence[Word], first: int, end: int) -> list[int]:
    below: dict[int, list[int]] = {index: [] for index in (ROOT, *range(first, end))}
    for index in range(first, end):
        below[words[index].head].append(index)

    def is_clause(index: int) -> bool:
        return words[index].upos in ("VERB", "AUX") or any(
            words[child].dep.startswith(_OF_A_CLAUSE) for child in below[index]
        )

    # Each word belongs to the nearest top of a unit above it.
    owners: dict[int, int] = {}
    waiting = [(root, root) for root in below[ROOT]]
    while waiting:
        index, owner = waiting.pop()
        owners[index] = owner
        for child in below[index]:
            word = words[child]
            beside = word.dep in _BESIDE and is_clause(child)
            aside = word.dep in _ASIDES and words[index].head == ROOT and is_clause(index)
            waiting.append((child, child if index == owner and (beside or aside) else owner))

    spoken = [index for index in range(first, end) if words[index].upos != "PUNCT"]
    last_of = {owners[index]: index for index in spoken}
    starts, reach = [first], first
    for before, index in pairwise(spoken):
        # A unit that resumes after another one encloses it.
        reach = max(reach, last_of[owners[before]])
        if index > reach and not all(words[owners[one]].dep in _ASIDES for one in (before, index)):
            starts.append(_with_opening_marks(words, index, before))
    return starts


def _with_opening_marks(words: Sequence[Word], index: int, before: int) -> int:
    """Punctuation goes with the unit before it, unless it is written onto the next word ("¿y tú?")."""
    while (
        index - 1 > before
        and words[index - 2].end < words[index - 1].start
        and words[index - 1].end == words[index].start
    ):
        index -= 1
    return index
