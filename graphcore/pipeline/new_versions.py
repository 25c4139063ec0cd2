"""Moves flags and corrections to a turn's new version: one from a corrected file, or an edited story."""

from collections.abc import Mapping
from difflib import SequenceMatcher

from msgspec.structs import replace

from graphcore.model.ids import turn_of
from graphcore.model.sessions import is_story
from graphcore.model.truth import Correction, Flag, Turn
from graphcore.story.corrections import STORY_KINDS


def flag_on(flag: Flag, turn: Turn) -> Flag:
    start = None if flag.start is None else max(0, turn.text.find(flag.words))
    return replace(flag, turn_id=turn.id, start=start, said_at=turn.said_at, session=turn.session)


def moved_correction(correction: Correction, moves: Mapping[str, tuple[str, Turn]]) -> Correction | None:
    """The correction with its ids pointing into other turns. None if a word that it points at has changed.

    `moves` has, by a turn's id, its text and the turn that takes its place.
    """

    def moved_id(target: str) -> str | None:
        if turn_of(target) not in moves:
            return target
        text, turn = moves[turn_of(target)]
        kind, offset = target.partition(":")[0], target.rpartition(":")[2]
        if text == turn.text or not offset.isdecimal():
            return f"{kind}:{turn.id}:{offset}"
        if kind == "passage":
            return None  # What was put in the book has changed, so it is offered again.
        if kind in ("story", "chapter") or (kind in STORY_KINDS and is_story(turn)):
            return f"{kind}:{turn.id}:0"
        start = _offset_in(turn.text, text, int(offset))
        # A do-not-raise correction is kept even if the word is now spelt differently.
        is_same = _word_at(text, int(offset)) == _word_at(turn.text, start)
        return f"{kind}:{turn.id}:{start}" if is_same or correction.kind == "do_not_raise" else None

    targets = tuple(filter(None, map(moved_id, correction.targets)))
    name = moved_id(correction.name) if correction.name and correction.kind == "retheme" else correction.name
    if len(targets) < len(correction.targets) or (correction.name and not name):
        return None
    quotes = tuple(moves[one][1].id if one in moves else one for one in correction.quotes)
    events = tuple(filter(None, map(moved_id, correction.events)))
    return replace(correction, targets=targets, name=name, quotes=quotes, events=events)


def _offset_in(new: str, old: str, offset: int) -> int:
    """Where the word at that offset of the old text stands in the new one."""
    old_words, new_words = old.split(" "), new.split(" ")
    place = old.count(" ", 0, offset)
    within = offset - old.rfind(" ", 0, offset) - 1
    for _, first, last, new_first, new_last in SequenceMatcher(
        None, old_words, new_words, False
    ).get_opcodes():
        if first <= place < last:
            new_place = max(new_first, min(new_first + place - first, new_last - 1))
            return sum(len(word) + 1 for word in new_words[:new_place]) + within
    return offset


def _word_at(text: str, offset: int) -> str:
    return text[offset:].partition(" ")[0].rstrip(".,;:!?").casefold()
