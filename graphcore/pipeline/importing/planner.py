"""Works out what importing some files would change, without changing anything.

This module finds the stored session, if any, that each session of a file belongs to, and merging.py plans
what becomes of their turns. The preview shows the plan, and apply.py carries it out.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from graphcore.clinic.confirmation import Question, future_birth, future_session
from graphcore.model.by_turn import in_time
from graphcore.model.clinic import digest_of
from graphcore.model.forgotten import (
    Forgotten,
    Slot,
    has_id_from_words,
    has_old_id,
    is_imported,
)
from graphcore.model.graph import Graph
from graphcore.model.truth import Profile, Role, Turn
from graphcore.model.validation import new_turn
from graphcore.pipeline.export import Restorable
from graphcore.pipeline.importing.alignment import Step
from graphcore.pipeline.importing.identity import other_patient_in_titles, other_person
from graphcore.pipeline.importing.matching import OtherDays, SessionMatch, aligned, best_match
from graphcore.pipeline.importing.merging import SessionMerger
from graphcore.pipeline.importing.plan import FilePlan, Plan, Request, basis_of
from graphcore.pipeline.importing.planned_store import PlannedStore
from graphcore.pipeline.importing.repairs import misdated_sessions, mixed_turns

TITLES_WITH_NAMES = 2
"""How many of a file's first titles are searched for a patient's name."""


def plan_import(graph: Graph, profile: Profile, request: Request) -> Plan:
    """Compare the request's files with the graph, and return the changes and the questions for the user.

    `profile` is the patient's, with what the caller stated. An unanswered question plans no replacement.
    """
    return _Planner(graph, profile, request).plan()


class _Planner:
    """Takes the files one by one, each against the store as the earlier ones would leave it."""

    def __init__(self, graph: Graph, profile: Profile, request: Request) -> None:
        self._graph, self._profile, self._request = graph, profile, request
        self._plan = Plan(basis_of(graph), ZoneInfo(profile.timezone), request.export)
        self._store = PlannedStore(graph, self._plan.basis, self._plan.zone)
        self._merger = SessionMerger(graph, request, self._plan, self._store)
        self._marks_by_digest = {mark.id_digest: mark for mark in graph.marks.values() if mark.id_digest}
        self._outside_sessions: list[Slot] = []
        self._other_days: OtherDays | None = None

    def plan(self) -> Plan:
        plan = self._plan
        for name, content in self._request.files:
            if isinstance(content, Restorable):
                turns = content.turns
            else:
                turns = [new_turn(arguments, self._profile) for arguments in content.turns]
                turns = turns if self._request.names_roles else self._with_earlier_roles(turns)
            file = FilePlan(
                len(plan.files),
                name,
                content,
                [replace(one, arrival=place) for place, one in enumerate(turns)],
            )
            file.questions += (
                replace(one, file=name, place=str(file.number)) for one in self._questions_about(file)
            )
            plan.files.append(file)
        # Reserve the stored sessions of each file's own days, so that no file of another day matches them.
        taken: set[str] = set()
        for file in plan.files:
            for read in _by_session(file.turns).values():
                taken.update(self._store.candidates(read))
        for file in plan.files:
            self._take_file(file, taken)
            plan.results += (plan.stored_as[one.id] for one in file.shown if one.id in plan.stored_as)

        plan.revised = [slots for name, slots in self._store.sessions.items() if name in self._store.revised]
        is_new = self._store.sessions.keys() - self._store.stored.keys() - self._store.revised
        plan.appended = [
            slot for name, slots in self._store.sessions.items() if name in is_new for slot in slots
        ]
        plan.appended += self._outside_sessions
        if plan.export:
            plan.appended.sort(key=lambda slot: (*in_time(slot), isinstance(slot, Turn)))
        plan.results = [turn_id for turn_id in plan.results if turn_id not in plan.removed]
        return plan

    def _with_earlier_roles(self, turns: list[Turn]) -> list[Turn]:
        """Give speakers the roles that the user named when this file was imported before."""
        said = {(turn.speaker, turn.text) for turn in turns}
        known = {turn.speaker for turn in turns if turn.role != "unknown" and not turn.role_presumed}
        named: dict[tuple[str | None, str | None, Role], list[bool]] = defaultdict(list)
        days = (self._store.candidates(read) for read in _by_session(turns).values())
        for slots in {name: slots for day in days for name, slots in day.items()}.values():
            for one in slots:
                if isinstance(one, Turn) and one.speaker not in known and _has_named_role(one):
                    named[one.session, one.speaker, one.role].append((one.speaker, one.text) in said)
        roles = {speaker: role for (_, speaker, role), found in named.items() if 2 * sum(found) > len(found)}
        # A clinician's new turns are screened all the same, as some may hold doubtful lines.
        return [
            replace(turn, role=role, role_presumed=role == "clinician")
            if (role := roles.get(turn.speaker))
            else turn
            for turn in turns
        ]

    def _questions_about(self, file: FilePlan) -> Iterator[Question]:
        """Yield a question if the file may be another person's, or has a date in the future."""
        patient_id, content, request = self._profile.id, file.content, self._request
        if isinstance(content, Restorable):
            if content.patient_id not in (None, patient_id):
                yield Question(
                    "other_export", "same_person", {"other": content.patient_id, "name": patient_id}
                )
            if self._profile.born == content.profile.get("born") and not self._graph.turns:
                yield from future_birth(self._profile.born)
            return
        stored = self._graph.turns.values()
        other = other_person(
            patient_id, content.names, file.turns, stored, request.given_names, request.other_patients
        )
        if not (other or content.names):
            titles = [Path(file.name or "").stem, *content.titles[:TITLES_WITH_NAMES]]
            other = other_patient_in_titles(patient_id, titles, file.turns, request.other_patients)
        if other:
            yield Question("other_transcript", "same_person", {"other": other, "name": patient_id})
        yield from future_session(max(map(self._store.day, file.turns)), self._store.zone)

    def _take_file(self, file: FilePlan, taken: set[str]) -> None:
        matched: set[str] = set()
        for session, read in _by_session(list(self._not_known_by_id(file))).items():
            if session is None or not is_imported(session):
                self._outside_sessions += read
                for turn in read:
                    self._merger.note(file, turn, turn, "added")
                continue
            read.sort(key=in_time)
            is_export = isinstance(file.content, Restorable)
            if not is_export and (own := mixed_turns(read, self._store.turns, self._store.sessions)):
                matched.add(self._take_mixed_turns(file, read, own))
            else:
                matched.add(self._merger.take_session(file, read, self._match(file, read, matched, taken)))
        if isinstance(file.content, Restorable):
            self._take_marks(file.content, file.turns)
        elif file.counts["added"]:
            self._ask_about_misdated_turns(file, taken)

    def _take_mixed_turns(self, file: FilePlan, read: list[Turn], own: list[Turn]) -> str:
        """Take the file's own turns out of the session that holds them, and then compare it as a new file."""
        match = best_match(self._store.candidates(read), read, self._store.zone)
        if match and all(step.outcome == "same" for step in match.steps):
            return self._merger.take_session(file, read, match)
        before, asked = (
            (dict(self._store.sessions), dict(self._store.turns), set(self._store.revised)),
            len(file.questions),
        )
        self._store.detach(own)
        self._store.detached = {turn.id: turn for turn in own}
        name = self._merger.take_session(
            file, read, best_match(self._store.candidates(read), read, self._store.zone)
        )
        duplicates, self._store.detached = self._store.detached, {}
        if any(one.answer(self._request.answers) in (None, "keep-stored") for one in file.questions[asked:]):
            self._store.sessions, self._store.turns, self._store.revised = before
            return name
        self._store.revised.add(name)
        for turn in duplicates.values():
            self._merger.remove(file, turn, self._plan.stored_as.get(turn.id))
        return name

    def _ask_about_misdated_turns(self, file: FilePlan, taken: set[str]) -> None:
        others = {
            name: self._store.sessions[name]
            for name in self._store.stored
            if name in self._store.sessions and name not in taken
        }
        for name, pairs in misdated_sessions(file.shown, file.titles, others).items():
            values: dict[str, object] = {"day": self._store.day(pairs[0][1]), "stored_day": name[:10]}
            place, choices = f"{file.number}:{name}", ("replace", "keep-both")
            file.questions.append(Question("misdated", "versions", values, file.name, place, choices))
            if file.questions[-1].answer(self._request.answers) == "replace":
                self._store.detach([old for old, _ in pairs])
                for old, new in pairs:
                    self._merger.remove(file, old, self._plan.stored_as.get(new.id))

    def _not_known_by_id(self, file: FilePlan) -> Iterator[Turn]:
        """Plan the turns that are recognised by their ids, as a chat's are, and yield the others."""
        previous: Turn | None = None
        for turn in file.turns:
            follows_forgotten = previous is not None and previous.id in file.forgotten
            # Rasa's trackers have the agent's replies without our ids.
            is_reply = previous is not None and turn.role == "agent" and has_id_from_words(turn)
            turn_id = f"reply:{previous.id}" if previous and is_reply else turn.id
            stored, mark = self._store.turns.get(turn_id), self._marks_by_digest.get(digest_of(turn_id))
            quotes_forgotten = not file.forgotten.isdisjoint(turn.quotes) or (is_reply and follows_forgotten)
            if stored and not is_imported(stored.session) and stored.text == turn.text:
                self._merger.note(file, turn, stored, "already_stored")
            elif stored is None and not self._request.bring_back and (mark or quotes_forgotten):
                self._merger.leave_out(file, turn)
                if mark and mark.session:
                    yield turn
            else:
                if mark and not mark.session:
                    self._plan.lifted.add(mark.id)
                is_after_gap = follows_forgotten and previous and previous.session == turn.session
                yield replace(turn, follows_gap=True) if is_after_gap else turn
            previous = turn

    def _match(
        self, file: FilePlan, read: list[Turn], matched: set[str], taken: set[str]
    ) -> SessionMatch | None:
        """Find the stored session that these turns are a copy or a version of.

        `matched` has the sessions that this file has matched so far, and `taken` those that are reserved.
        """
        same = [self._store.turns.get(turn.id) for turn in read]
        if all(one and one.text == turn.text for one, turn in zip(same, read, strict=True)):
            # Version 0.2 may have spread them over several sessions, or mixed them with another file's.
            return SessionMatch("", [Step("same", one, turn) for one, turn in zip(same, read, strict=True)])
        own_name = read[0].session or ""
        if (
            isinstance(file.content, Restorable)
            and own_name in self._store.stored
            and own_name in self._store.sessions
        ):
            return aligned(own_name, self._store.sessions[own_name], read, self._store.zone)
        match = best_match(self._store.candidates(read), read, self._store.zone)
        if match and (match.session not in matched or match.shift is not None):
            return match
        self._other_days = self._other_days or OtherDays(self._store.stored)
        name = self._other_days.find(read, taken)
        if name is None or name not in self._store.sessions:
            return None
        taken.add(name)
        return aligned(name, self._store.sessions[name], read, self._store.zone)._replace(
            shift=None, is_other_day=True
        )

    def _take_marks(self, export: Restorable, turns: Sequence[Turn]) -> None:
        """Add an export's marks of forgotten turns, unless the store has the turn or its mark already."""
        known = {*map(digest_of, self._store.turns), *self._marks_by_digest}
        in_sessions: dict[str, list[Forgotten]] = defaultdict(list)
        for mark in export.marks:
            if mark.id in self._graph.marks or mark.id_digest in known:
                continue
            if mark.session:
                in_sessions[mark.session].append(mark)
            else:
                self._outside_sessions.append(mark)
        sessions = _by_session(turns)
        for name, marks in in_sessions.items():
            stored_as = self._plan.stored_as
            places = {stored_as[one.id]: one.arrival for one in sessions.get(name, ()) if one.id in stored_as}
            home = next((self._store.turns[turn_id].session or name for turn_id in places), name)
            slots = self._store.sessions.get(home, [])
            if all(slot.id in places for slot in slots):
                arrived = [replace(mark, session=home, id=secrets.token_hex(8)) for mark in marks]
                arrived = marks if home == name else arrived
                order = [(places[one.id], 1, one) for one in slots] + [
                    (one.arrival, 0, one) for one in arrived
                ]
                self._store.revise(home, [slot for *_, slot in sorted(order, key=lambda row: row[:2])])


def _by_session(turns: Iterable[Turn]) -> Mapping[str | None, list[Turn]]:
    sessions: dict[str | None, list[Turn]] = defaultdict(list)
    for turn in turns:
        sessions[turn.session].append(turn)
    return sessions


def _has_named_role(turn: Turn) -> bool:
    """Whether the user stated the turn's role. Version 0.2 assumed that any other speaker was a clinician."""
    is_clinician = turn.role == "clinician" and not turn.role_presumed and not has_old_id(turn)
    return turn.role == "companion" or is_clinician
