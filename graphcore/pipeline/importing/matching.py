"""Finds the stored session that a session of a file is a copy or a version of.

Neither a file's name nor its opening words can tell: files are renamed, and many sessions open alike.
What counts is how much the two share of what was said by others than the clinician.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from datetime import time, timedelta, tzinfo
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from graphcore.model.forgotten import (
    DISTINCTIVE_WORDS,
    FEWEST_CHECKED_WORDS,
    Forgotten,
    Slot,
    plain_words,
    speaker_check,
    words_check,
)
from graphcore.model.truth import SCREENED_ROLES, Turn
from graphcore.pipeline.importing.alignment import DIFFERENCES, Step, align, minute_of, wording

LEAST_SHARED, LEAST_SHARED_IF_LONG = 0.4, 0.25
"""Two sessions are versions of one if they share this part of the shorter one's triples of words."""
LEAST_ALIKE = 0.6
"""The same for short sessions, where one changed word spoils many triples: their words' diff ratio."""
SHORT_SESSION_WORDS = 300
PASSAGE_WORDS = 30
"""Sessions with this many words in common share more than a greeting."""
LEAST_SHARED_AFTER_OPENING = 0.35
"""Sessions that open alike are different ones if the rest shares less than this part of its words."""
LEAST_SHARED_IF_REGROUPED = 0.9
"""Two sessions that share this part of all their words only divide them into other turns."""
LEAST_SHARED_ON_ANOTHER_DAY = 0.8
LEAST_FITTING_CHECKS, ENOUGH_FITTING_CHECKS = 0.25, 4
"""A file that fits this share of a forgotten session's marks may be it. With this many, it is certain."""
ZONE_STEP_MINUTES = 30

_NO_CLOCK = (time(0), time(12))


class SessionMatch(NamedTuple):
    session: str
    steps: list[Step]
    shift: timedelta | None = None
    """Set if the turns have times of their own: adding it to the file's gives the stored ones."""
    is_certain: bool = True
    """False if the session was forgotten, and its marks say too little."""
    is_other_day: bool = False

    @property
    def differences(self) -> int:
        return sum(step.outcome in DIFFERENCES for step in self.steps)


def best_match(
    candidates: Mapping[str, Sequence[Slot]], read: Sequence[Turn], zone: tzinfo
) -> SessionMatch | None:
    """Of the candidates that the file's session is a copy or a version of, the closest."""
    matches = filter(None, (_match(name, slots, read, zone) for name, slots in candidates.items()))
    return max(matches, key=_closeness, default=None)


def aligned(session: str, stored: Sequence[Slot], read: Sequence[Turn], zone: tzinfo) -> SessionMatch:
    """Align a file's session with a stored one that is known to be the same."""
    shift = _time_shift(stored, read, zone)
    return SessionMatch(session, align(stored, read, shift), shift)


class OtherDays:
    """Finds a session that is stored or forgotten under another date: nearly all its turns in place."""

    def __init__(self, sessions: Mapping[str, Sequence[Slot]]) -> None:
        self._sessions: dict[tuple[int, Hashable], list[str]] = defaultdict(list)
        self._sizes: Counter[str] = Counter()
        self._has_checks = False
        for name, slots in sessions.items():
            for place, slot in enumerate(slots):
                if (sign := _sign(slot)) is not None:
                    self._sessions[place, sign].append(name)
                    self._sizes[name] += 1
                    self._has_checks |= isinstance(slot, Forgotten)

    def find(self, read: Sequence[Turn], taken: Collection[str]) -> str | None:
        shared: dict[str, list[Turn]] = defaultdict(list)
        for place, turn in enumerate(read if self._sessions else ()):
            for sign in (wording(turn), words_check(turn.text) if self._has_checks else None):
                for name in self._sessions.get((place, sign), ()):
                    shared[name].append(turn)
        for name, turns in sorted(shared.items(), key=lambda found: -len(found[1])):
            own = [turn for turn in turns if turn.role in SCREENED_ROLES]
            is_distinctive = len(own) > 1 and _word_count(own) >= DISTINCTIVE_WORDS
            is_most = len(turns) >= LEAST_SHARED_ON_ANOTHER_DAY * self._sizes[name]
            if is_distinctive and is_most and name not in taken:
                return name
        return None


def _closeness(match: SessionMatch) -> tuple[bool, int, int]:
    outcomes = Counter(step.outcome for step in match.steps)
    return match.is_certain, outcomes["same"] + outcomes["forgotten"] - match.differences, outcomes["same"]


def _match(session: str, stored: Sequence[Slot], read: Sequence[Turn], zone: tzinfo) -> SessionMatch | None:
    if (shift := _time_shift(stored, read, zone)) is not None:
        return SessionMatch(session, align(stored, read, shift), shift)
    staff = {speaker_check(turn) for turn in read if turn.role not in SCREENED_ROLES}
    turns = [slot for slot in stored if isinstance(slot, Turn)]
    own = [turn for turn in turns if speaker_check(turn) not in staff]
    if _has_clock(stored, zone) and _has_clock(read, zone):
        # The same greeting at another time of day belongs to another conversation.
        is_apart = {*map(minute_of, stored)}.isdisjoint(map(minute_of, read))
        if is_apart and _word_count(own) < PASSAGE_WORDS:
            return None
    is_certain: bool | None
    if len(turns) < len(stored) and _word_count(own) < DISTINCTIVE_WORDS:
        is_certain = _fits_marks(stored, read, staff)
    else:
        is_certain = True if _is_version(turns, read, staff) else None
    return None if is_certain is None else SessionMatch(session, align(stored, read, None), None, is_certain)


def _has_clock(slots: Sequence[Slot], zone: tzinfo) -> bool:
    """Whether the turns have times of their own, as messages do, and not all the session's."""
    times = {slot.said_at for slot in slots if slot.said_at.astimezone(zone).time() not in _NO_CLOCK}
    return len(times) > 1 or len(times) == len(slots)


def _time_shift(stored: Sequence[Slot], read: Sequence[Turn], zone: tzinfo) -> timedelta | None:
    """Return what must be added to the file's times to give the stored ones.

    That is zero unless the patient's zone was changed, and None if either has no times or they disagree.
    """
    if not (_has_clock(stored, zone) and _has_clock(read, zone)):
        return None
    first = {wording(turn): minute_of(turn) for turn in reversed(read)}
    apart = Counter(
        minute_of(slot) - first[wording(slot)]
        for slot in stored
        if isinstance(slot, Turn) and wording(slot) in first
    )
    said = {(minute_of(turn), wording(turn)) for turn in read}
    spoke = {(minute_of(turn), speaker_check(turn)) for turn in read}
    covered = range(minute_of(read[0]), minute_of(read[-1]) + 1)
    marks = [slot for slot in stored if isinstance(slot, Forgotten) and minute_of(slot) in covered]
    filled = sum((minute_of(mark), mark.speaker_check) in spoke for mark in marks)
    if 2 * filled > len(marks) or any((minute_of(slot), _sign(slot)) in said for slot in stored):
        return timedelta()
    apart[minute_of(stored[0]) - minute_of(read[0])] += _marks_fitting_in_place(stored, read)
    minutes, count = apart.most_common(1)[0]
    is_zone = minutes % ZONE_STEP_MINUTES == 0 and abs(minutes) < 24 * 60
    return timedelta(minutes=minutes) if is_zone and 2 * count > min(len(stored), len(read)) else None


def _marks_fitting_in_place(stored: Sequence[Slot], read: Sequence[Turn]) -> int:
    """How many marks have the speaker and the byte of the file's turn, and its time since the first."""
    shift = stored[0].said_at - read[0].said_at
    return sum(
        isinstance(slot, Forgotten)
        and (minute_of(slot), slot.speaker_check) == (minute_of(turn, shift), speaker_check(turn))
        and slot.words_check in (None, words_check(turn.text))
        for slot, turn in zip(stored, read, strict=False)
    )


def _is_version(stored: Sequence[Turn], read: Sequence[Turn], staff: Collection[int]) -> bool:
    opening = 0
    while opening < min(len(stored), len(read)) and wording(stored[opening]) == wording(read[opening]):
        opening += 1
    rests = stored[opening:], read[opening:]
    if not all(rests) or _is_regrouped(stored, read):
        return True
    opening_words = _word_count(_not_by(staff, read[:opening]))
    if PASSAGE_WORDS <= opening_words < min(_word_count(_not_by(staff, rest)) for rest in rests):
        # A long opening, such as a form that is read aloud each time, says nothing of what follows it.
        return _is_version(*rests, staff)
    if opening and opening_words < PASSAGE_WORDS and min(map(len, rests)) > 1:
        words = [set(_words(_not_by(staff, rest))) for rest in rests]
        if max(map(len, words)) < FEWEST_CHECKED_WORDS:
            words = [set(_words(rest)) for rest in rests]
        if _shared_part(*words) < LEAST_SHARED_AFTER_OPENING:
            return False

    one, other = _not_by(staff, stored) or stored, _not_by(staff, read) or read
    texts = {wording(turn) for turn in one}
    repeated = {wording(turn): turn for turn in other if wording(turn) in texts}.values()
    if _word_count(turn for turn in repeated if _word_count([turn]) >= DISTINCTIVE_WORDS) >= PASSAGE_WORDS:
        return True
    shorter, longer = sorted(map(_word_count, (one, other)))
    least = LEAST_SHARED_IF_LONG if shorter > SHORT_SESSION_WORDS else LEAST_SHARED
    if _shared_part(_triples(one), _triples(other)) >= least:
        return True
    is_short = longer <= SHORT_SESSION_WORDS
    return is_short and SequenceMatcher(None, _words(one), _words(other), False).ratio() >= LEAST_ALIKE


def _is_regrouped(stored: Sequence[Turn], read: Sequence[Turn]) -> bool:
    """Whether they have the same words, whoever speaks them, apart from labels that were read as words."""
    labels = {
        word for speaker in {turn.speaker for turn in (*stored, *read)} for word in plain_words(speaker or "")
    }
    one, other = (Counter(word for word in _words(turns) if word not in labels) for turns in (stored, read))
    return (one & other).total() > LEAST_SHARED_IF_REGROUPED * max(one.total(), other.total())


def _fits_marks(stored: Sequence[Slot], read: Sequence[Turn], staff: Collection[int]) -> bool | None:
    """True if the file is the session that was wholly or mostly forgotten, False if it may be, else None."""
    in_place = [_fits(slot, turn) for slot, turn in zip(stored, read, strict=False)]
    own_checks = _checks(stored, staff), _checks(read, staff)
    if all(in_place):
        # Short turns leave nothing to go by but their speakers.
        return any(_sign(slot) is not None for slot in stored[1 : len(read)]) or all(own_checks)

    # One byte fits by chance somewhere in a long file. So it must be in its place, or with its neighbour.
    fitting = set(own_checks[0]) & set(own_checks[1])
    neighbours = {(one[1], other[1]) for one, other in pairwise(own_checks[1])}
    fitting.update(*(pair for pair in pairwise(own_checks[0]) if (pair[0][1], pair[1][1]) in neighbours))
    if fitting and len(fitting) >= LEAST_FITTING_CHECKS * min(map(len, own_checks)):
        return len(fitting) >= ENOUGH_FITTING_CHECKS

    # The patient's words may have been rewritten, if the file fits again after its first difference.
    rest = range(in_place.index(False), len(in_place))
    later = [in_place[place] for place in rest if _sign(stored[place]) is not None]
    return False if any(later) and sum(later) >= LEAST_FITTING_CHECKS * len(later) else None


def _fits(slot: Slot, turn: Turn) -> bool:
    """Whether nothing that is known of the slot tells it from the turn."""
    if isinstance(slot, Turn):
        return wording(slot) == wording(turn)
    if slot.words_check is None and not slot.with_session:
        return slot.speaker_check == speaker_check(turn)
    return slot.words_check == words_check(turn.text)


def _checks(slots: Sequence[Slot], staff: Collection[int]) -> list[tuple[int, int]]:
    """The position and one-byte `words_check` of each slot that has one, except the clinician's."""
    found = (
        (place, slot.words_check if isinstance(slot, Forgotten) else words_check(slot.text))
        for place, slot in enumerate(slots)
        if speaker_check(slot) not in staff
    )
    return [(place, check) for place, check in found if check is not None]


def _sign(slot: Slot) -> str | int | None:
    """What a slot can be recognised by: a turn's text, or a mark's one-byte check of its words."""
    return wording(slot) if isinstance(slot, Turn) else slot.words_check


def _not_by(staff: Collection[int], turns: Sequence[Turn]) -> Sequence[Turn]:
    return [turn for turn in turns if speaker_check(turn) not in staff]


def _words(turns: Iterable[Turn]) -> list[str]:
    return [word for turn in turns for word in plain_words(turn.text)]


def _word_count(turns: Iterable[Turn]) -> int:
    return len(_words(turns))


def _triples(turns: Sequence[Turn]) -> set[tuple[str, ...]]:
    words = ["", *_words(turns), ""]
    return set(zip(words, words[1:], words[2:], strict=False))


def _shared_part(one: Collection[Hashable], other: Collection[Hashable]) -> float:
    return len(set(one) & set(other)) / max(1, min(len(one), len(other)))
