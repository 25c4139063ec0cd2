"""Plans how one session of a file enters the store: as a new session, or merged with the one that it matches.

Where the file is another version of the stored session, the user is asked which to keep.
"""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from datetime import timedelta
from hashlib import blake2b
from itertools import count

from msgspec.structs import replace

from graphcore.clinic.confirmation import VERSIONS, Question
from graphcore.model.forgotten import (
    FEWEST_CHECKED_WORDS,
    Forgotten,
    Slot,
    has_id_from_words,
    mark_of,
    plain_words,
    speaker_check,
)
from graphcore.model.graph import Graph
from graphcore.model.truth import Turn
from graphcore.pipeline.export import Restorable
from graphcore.pipeline.importing.alignment import DIFFERENCES, Step, wording
from graphcore.pipeline.importing.matching import SessionMatch
from graphcore.pipeline.importing.plan import Count, FilePlan, Plan, Request
from graphcore.pipeline.importing.planned_store import PlannedStore

MOST_DROPPED = 1 / 3
"""The largest part of a stored session that a corrected file is taken to have cut from its ends."""


class SessionMerger:
    """Makes a session's changes in the `store`, and records and counts them in the `plan`."""

    def __init__(self, graph: Graph, request: Request, plan: Plan, store: PlannedStore) -> None:
        self._graph, self._request, self._plan, self._store = graph, request, plan, store

    def take_session(self, file: FilePlan, read: list[Turn], match: SessionMatch | None) -> str:
        """Plan one session of the file, and return the name of the session that will hold its turns."""
        if match is None:
            return self._add_session(file, read, [Step("added", None, turn) for turn in read])
        if not match.session:
            self._take_stored_turns(file, match.steps)
            return ""
        steps = list(self._as_asked(file, match.steps))
        choice = self._choice(file, read, match._replace(steps=steps))
        marks = sum(isinstance(step.stored, Forgotten) for step in steps)
        left_out = sum(step.outcome == "forgotten" for step in steps)
        if 0 < marks < left_out and (match.is_certain or choice != "keep-both"):
            file.counts["beside_forgotten"] += left_out - marks
        if choice == "keep-both":
            kept_out = match.is_certain
            copies = [
                step if kept_out and step.outcome == "forgotten" else Step("added", None, step.read)
                for step in steps
                if step.read
            ]
            return self._add_session(file, read, copies)
        return self._update_session(file, read, match._replace(steps=steps), choice)

    def _take_stored_turns(self, file: FilePlan, steps: list[Step]) -> None:
        """Plan turns that are all stored already under the same ids. Only their roles can change."""
        updated = {
            stored.id: self._same_turn(file, stored, turn)
            for _, stored, turn in steps
            if isinstance(stored, Turn) and turn
        }
        for name in {turn.session or "" for turn in updated.values()} & self._store.sessions.keys():
            before = self._store.sessions[name]
            if (slots := [updated.get(slot.id, slot) for slot in before]) != before:
                self._store.revise(name, slots)
            if before[0].said_at == before[-1].said_at and not isinstance(file.content, Restorable):
                others = (slot for slot in before if isinstance(slot, Turn) and slot.id not in updated)
                file.counts.update("not_in_file" for _ in others)

    def _as_asked(self, file: FilePlan, steps: list[Step]) -> Iterator[Step]:
        """Amend the alignment's steps by the user's options, and by the turns known to be forgotten."""
        # Bringing back a session must not bring back what the patient had asked to have forgotten before.
        has_session_marks = any(isinstance(one, Forgotten) and one.with_session for _, one, _ in steps)
        is_export = isinstance(file.content, Restorable)
        only_lacks = is_export and all(step.outcome not in ("changed", "inserted") for step in steps)
        # A version that lacks a few turns at its ends has dropped them. One that lacks more is only a part.
        outcomes = Counter(step.outcome for step in steps)
        is_told_to_replace = len(self._plan.files) == 1 and self._request.answers.get("versions") == "replace"
        is_version = is_told_to_replace or any(outcomes[outcome] for outcome in DIFFERENCES)
        drops_ends = is_version and not is_export and outcomes["beyond"] <= MOST_DROPPED * len(steps)
        for step in steps:
            outcome, stored, turn = step
            went_earlier = has_session_marks and isinstance(stored, Forgotten) and not stored.with_session
            if turn and turn.id in file.forgotten:
                yield Step("forgotten", stored, turn)
            elif outcome == "beyond" and drops_ends:
                yield Step("removed", stored, None)
            elif outcome in ("removed", "beyond") and only_lacks:
                yield Step("kept", stored, None)
            elif outcome == "forgotten" and self._request.bring_back and not went_earlier:
                yield Step("changed" if isinstance(stored, Turn) else "added", stored, turn)
            else:
                yield step

    def _choice(self, file: FilePlan, read: list[Turn], match: SessionMatch) -> str | None:
        """Ask what to do, if the file is not just a copy of the stored session or a longer one."""
        outcomes = Counter(step.outcome for step in match.steps)
        values: dict[str, object] = {"day": self._store.day(read[0]), "stored_day": match.session[:10]}
        values |= {outcome: outcomes[outcome] for outcome in DIFFERENCES}
        has_turns = any(isinstance(step.stored, Turn) for step in match.steps)
        choices: tuple[str, ...] = VERSIONS
        if not match.is_certain and outcomes["forgotten"]:
            kind, choices = "forgotten_version", ("keep-stored", "keep-both")
        elif match.is_other_day and not has_turns:
            return "replace"
        elif match.is_other_day or match.differences:
            kind = "other_day" if match.is_other_day else "other_version"
        else:
            return None
        place = f"{file.number}:{match.session}"
        question = Question(kind, "versions", values, file.name, place, choices)
        file.questions.append(question)
        file.differences[question.id] = [step for step in match.steps if step.outcome in DIFFERENCES]
        versions = {
            old.id: new or _turn_with_words_of(old, match.steps)
            for _, old, new in file.differences[question.id]
            if old
        }
        file.flags_at_stake[question.id] = [
            flag
            for flag in self._graph.flags.values()
            if flag.turn_id in versions and not ((new := versions[flag.turn_id]) and flag.words in new.text)
        ]
        return question.answer(self._request.answers)

    def _add_session(self, file: FilePlan, read: list[Turn], steps: list[Step]) -> str:
        name = self._new_name(file, read)
        slots: list[Slot] = []
        for outcome, _, turn in steps:
            assert turn
            if outcome == "forgotten" or turn.id in file.forgotten:
                self.leave_out(file, turn)
                slots.append(mark_of(replace(turn, session=name)))
            else:
                slots.append(self._new_turn(file, turn, name, slots))
                self._count_new(file, slots[-1])
        self._store.set_session(name, slots)
        return name

    def _update_session(
        self, file: FilePlan, read: list[Turn], match: SessionMatch, choice: str | None
    ) -> str:
        before, replaces = self._store.sessions[match.session], choice == "replace"
        moves = replaces and match.is_other_day
        name = self._new_name(file, read) if moves else match.session
        # Turns that share their session's time keep the stored one, which may be another hour of that day.
        has_stored_times = {one.said_at for one in before} <= {one.said_at for one in read}
        keeps_own_times = moves or match.shift is not None or has_stored_times
        slots: list[Slot] = []
        removed: list[Slot] = []
        for outcome, stored, turn in match.steps:
            at = (slots[-1] if slots else read[0] if moves else before[0]).said_at
            if turn and keeps_own_times:
                at = turn.said_at + (match.shift or timedelta())
            if stored and moves:
                stored = replace(stored, session=name, said_at=at)
            if turn is None:
                assert stored
                if outcome == "removed" and replaces:
                    removed.append(stored)
                else:
                    slots.append(stored)
                    if outcome == "beyond":
                        file.counts["not_in_file"] += 1
            elif outcome == "same":
                assert isinstance(stored, Turn)
                slots.append(self._same_turn(file, stored, turn))
            elif outcome == "forgotten" or (not replaces and (outcome != "added" or match.is_other_day)):
                if outcome == "forgotten":
                    self.leave_out(file, turn)
                elif choice:
                    file.counts["skipped"] += 1
                if stored:
                    slots.append(stored)
            elif isinstance(stored, Turn) and wording(stored) == wording(turn):
                slots.append(
                    replace(stored, speaker=turn.speaker, role=turn.role, role_presumed=turn.role_presumed)
                )
                self.note(file, turn, slots[-1], "replaced")
            else:
                slots.append(
                    self._new_turn(file, replace(turn, said_at=stored.said_at if stored else at), name, slots)
                )
                if isinstance(stored, Turn):
                    self.remove(file, stored, slots[-1].id)
                else:
                    self._count_new(file, slots[-1])
                    if stored:
                        self._plan.lifted.add(stored.id)
        for stored in removed:
            holder = _turn_with_words_of(stored, match.steps)
            self.remove(file, stored, self._plan.stored_as.get(holder.id) if holder else None)
        if moves:
            del self._store.sessions[match.session]
            self._store.revised.add(name)
        if slots != before:
            self._store.revise(name, _rejoined(before, slots))
        return name

    def _same_turn(self, file: FilePlan, stored: Turn, read: Turn) -> Turn:
        """A transcript gives a stored turn its role anew. An export, which may be older, does not."""
        self.note(file, read, stored, "already_stored")
        stored = replace(stored, speaker=stored.speaker or read.speaker)
        # A clinician whom the user has named stays so when a later import only presumes it.
        is_same = stored.role == read.role and (read.role_presumed or not stored.role_presumed)
        if is_same or isinstance(file.content, Restorable):
            return stored
        file.counts["roles_changed"] += 1
        return replace(stored, role=read.role, role_presumed=read.role_presumed)

    def _new_turn(self, file: FilePlan, read: Turn, session: str, earlier: Sequence[Slot]) -> Turn:
        """Make a turn to store. Its id depends only on its own words and place, so leaks no other's."""
        if stored := self._store.detached.pop(read.id, None):
            self._store.turns[stored.id] = replace(
                stored, session=session, role=read.role, role_presumed=read.role_presumed
            )
            self._plan.stored_as[read.id] = stored.id
            return self._store.turns[stored.id]
        turn_id = read.id
        is_export = isinstance(file.content, Restorable)
        if turn_id in self._store.turns or (has_id_from_words(read) and not is_export):
            turn_id = _unused(self._store.turns, 10, session, len(earlier), read.text)
        after_mark = bool(earlier) and isinstance(earlier[-1], Forgotten)
        turn = replace(read, id=turn_id, session=session, follows_gap=read.follows_gap or after_mark)
        self._store.turns[turn_id], self._plan.stored_as[read.id] = turn, turn_id
        return turn

    def _new_name(self, file: FilePlan, read: Sequence[Turn]) -> str:
        """Name a new session by its day and a digest of its speakers' order, which reveals no words."""
        name = read[0].session or ""
        used = self._store.sessions.keys() | self._store.stored.keys()
        if isinstance(file.content, Restorable) and name not in used:
            return name
        day = name[:10]
        suffixes = {one[11:] for one in used if one.startswith(day)}
        return f"{day}-{_unused(suffixes, 3, day, *map(speaker_check, read))}"

    def note(self, file: FilePlan, read: Turn, stored: Slot, outcome: Count) -> None:
        """Record which stored turn a turn of the file is, and count it."""
        self._plan.stored_as[read.id] = stored.id
        file.counts[outcome] += 1

    def _count_new(self, file: FilePlan, slot: Slot) -> None:
        file.counts["already_stored" if slot.id in self._graph.turns else "added"] += 1

    def leave_out(self, file: FilePlan, read: Turn) -> None:
        """Keep a turn of the file out of the store, because it was forgotten."""
        file.forgotten.add(read.id)
        file.counts["forgotten"] = len(file.forgotten) - file.counts["beside_forgotten"]

    def remove(self, file: FilePlan, stored: Slot, new_version: str | None) -> None:
        """Remove a stored turn. `new_version` is the id of the turn that takes its place."""
        removed = self._plan.removed
        removed |= {old: new_version for old, new in removed.items() if new == stored.id}
        removed[stored.id] = new_version
        file.counts["replaced" if new_version else "removed"] += 1


def _turn_with_words_of(removed: Slot, steps: Sequence[Step]) -> Turn | None:
    """The file's turn that a stored one was moved to or joined with. It takes over the photos and flags."""
    if not isinstance(removed, Turn) or len(plain_words(removed.text)) < FEWEST_CHECKED_WORDS:
        return None
    new = (turn for outcome, _, turn in steps if turn and outcome in DIFFERENCES)
    return next((turn for turn in new if removed.text in turn.text), None)


def _rejoined(before: Sequence[Slot], slots: list[Slot]) -> list[Slot]:
    """Clear `follows_gap` where the forgotten turn is brought back, so that the next one answers it again."""
    old = {slot.id for slot in before}
    return [
        replace(slot, follows_gap=False)
        if isinstance(slot, Turn) and slot.id in old and isinstance(previous, Turn) and previous.id not in old
        else slot
        for previous, slot in zip([None, *slots], slots, strict=False)
    ]


def _unused(used: Container[str], size: int, *parts: object) -> str:
    """Return a digest of the parts, `size` bytes long, that is not in `used`."""
    seed = "\0".join(map(str, parts))
    digests = (blake2b(f"{seed}\0{attempt}".encode(), digest_size=size).hexdigest() for attempt in count())
    return next(digest for digest in digests if digest not in used)
