"""Drafts a session's note: what was reported, under clinical headings, each line with its quotation.

It only arranges what the flags, the face sheet, the goals and the main points give. It observes and assesses
nothing, and says nothing of what was not told. It reads the graph as it stood at the session's end.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from math import inf
from typing import Literal, NamedTuple, get_args

from msgspec import Struct
from msgspec.structs import replace

from graphcore.clinic.translations import words
from graphcore.clinical.face_sheet import Entry, face_sheet
from graphcore.clinical.goals import goals
from graphcore.clinical.main_points import WORDS, fill, in_order, ranked_points, repeats
from graphcore.clinical.points import Point, exact_point, leans_back, point_at, question_before, reply_after
from graphcore.clinical.sessions import turns_of
from graphcore.clinical.sheet_changes import Change, change_labels, sheet_changes
from graphcore.model.by_turn import ByTurn
from graphcore.model.claims import Field
from graphcore.model.entries import SECTIONS
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.lead_in import LeadIn
from graphcore.model.parse import Language
from graphcore.model.truth import SOURCES_OF_FACT, Turn
from graphcore.safety.answers import safety_questions
from graphcore.safety.quoting import quoted_span, sentence_spans
from graphcore.search.results import Quote

DraftForm = Literal["soap", "dap"]
GroupKind = Literal[
    "risk", "changes", "reported", "health", "medicines", "substances", "life", "family", "denied",
    "progress", "agreed", "intended",
]  # fmt: skip
"""In the order of the note."""
PLANS: tuple[GroupKind, ...] = ("agreed", "intended")

GROUP_OF_FIELD: dict[Field, GroupKind] = {
    "condition": "health",
    "symptom": "health",
    "medication": "medicines",
    "substance": "substances",
    "lives_in": "life",
    "lives_with": "life",
    "partner": "life",
    "occupation": "life",
    "education": "life",
}
"""Claims of the other fields get no heading. They are in the note if they are among the main points."""
WORDS_OF_AN_ANSWER = 30
"""So many are quoted of the answer to a question about safety."""
NEAR_WORDS = 20
"""A main point joins the line of a claim in its turn, if no more words than this lie between them."""
SHORT_POINT, OPENING_WORDS = 12, 6
"""A point of up to so many words, within the first so many of an answer, is given with the question."""
REST_OF_SENTENCE = 12
"""A quotation runs on to the end of its sentence if no more words than this are left."""
BRIDGED_WORDS = 3
"""So few words between two points of a line are quoted too, and not left out."""


class DraftLine(Struct, frozen=True):
    quotes: tuple[Quote, ...]
    """In the order said: a question comes before its answer."""
    label: str = ""
    """What the words alone do not show: a kind of risk, an old and a new value, the goal they are about."""

    def pieces(self, language: Language) -> Iterator[tuple[str, Quote]]:
        """Each quotation with what stands before it: the label or a separator, and who else spoke."""
        previous = None
        for quote in self.quotes:
            name = (
                ""
                if quote.role == "patient"
                else f"{quote.speaker or words(language)['roles'][quote.role]}: "
            )
            if previous:
                yield " […] " if previous.turn_id == quote.turn_id else f" — {name}", quote
            else:
                yield (f"{self.label} — " if self.label else "") + name, quote
            previous = quote


class DraftGroup(Struct, frozen=True):
    kind: GroupKind
    heading: str
    section: str
    lines: tuple[DraftLine, ...]


class NoteDraft(Struct, frozen=True):
    session: str
    form: DraftForm
    groups: tuple[DraftGroup, ...]
    """Only those that have a line."""
    sections: dict[str, str]
    """The same as text, for `Notebook.write`. The clinician's own sections are empty."""


def draft_note(graph: Graph, session: str, form: DraftForm, language: Language) -> NoteDraft:
    """`language` is that of the headings and labels. Quotations stay as they were said."""
    drafter = _Drafter(graph, turns_of(graph, session), language)
    # Words that would fit under two headings go to the first of these.
    drafter.add_risk()
    drafter.add_changes()
    drafter.add_goals()
    drafter.add_face_sheet()
    drafter.add_main_points()
    texts, reported = words(language), SECTIONS[form][0]
    groups = tuple(
        DraftGroup(kind, texts["note_groups"][kind], "plan" if kind in PLANS else reported, lines)
        for kind in get_args(GroupKind)
        if (lines := drafter.lines(kind))
    )
    sections = {
        name: "\n\n".join(_as_text(group, language) for group in groups if group.section == name)
        for name in SECTIONS[form]
    }
    return NoteDraft(session, form, groups, sections)


def _as_text(group: DraftGroup, language: Language) -> str:
    marks = words(language)["note"]["quotation"]
    lines = (
        "".join(
            before + marks.format(words=" ".join(one.words.split())) for before, one in line.pieces(language)
        )
        for line in group.lines
    )
    return "\n- ".join((f"{group.heading}:", *lines))


class _Placed(NamedTuple):
    kind: GroupKind
    point: Point
    label: str = ""


class _Drafter:
    """Puts one session's points under their headings, and keeps any words from being quoted twice."""

    def __init__(self, graph: Graph, turns: Sequence[Turn], language: Language) -> None:
        self._graph, self._turns, self._language = graph, turns, language
        self._places = {turn.id: place for place, turn in enumerate(turns)}
        self._placed: list[_Placed] = []

    def lines(self, kind: GroupKind) -> tuple[DraftLine, ...]:
        """In the order said. Points of one turn that lie close together make one line."""
        placed = [one for one in self._placed if one.kind == kind]
        lines: list[tuple[str, list[Point]]] = []
        for _, point, label in sorted(
            placed, key=lambda one: (self._places[one.point.turn.id], one.point.start)
        ):
            run = lines[-1][1] if lines and not (label or lines[-1][0] or kind in PLANS) else None
            if not run or (gap := _words_between(run[-1], point)) > NEAR_WORDS:
                lines.append((label, [point]))
            elif (gap <= BRIDGED_WORDS or _share_sentence(run[-1], point)) and self._is_free(
                point.turn, run[-1].end, point.start
            ):
                run[-1] = run[-1]._replace(
                    end=max(point.end, run[-1].end), question=run[-1].question or point.question
                )
            else:
                run.append(point._replace(question=None))
        return tuple(
            DraftLine(tuple(self._quotes([*points[:-1], self._finished(points[-1])])), label)
            for label, points in lines
        )

    def _finished(self, point: Point) -> Point:
        """The point with the rest of its sentence, which may reverse it: "no, apart from the inhaler"."""
        turn = point.turn
        end = next((end for _, end in sentence_spans(turn.text) if end >= point.end), point.end)
        fits = len(turn.text[point.end : end].split()) <= REST_OF_SENTENCE
        return point._replace(end=end) if fits and self._is_free(turn, point.end, end) else point

    def _is_free(self, turn: Turn, start: int, end: int) -> bool:
        """Whether those words are in no line yet, and none was marked as false."""
        units = self._graph.index(ByTurn).units(turn.id)
        is_false = any(unit.is_false and start < unit.end and unit.start < end for unit in units)
        return start >= end or not (
            is_false or any(one.point.overlaps(turn.id, start, end) for one in self._placed)
        )

    def add_risk(self) -> None:
        """Every disclosure, and every other answer to a question about safety, since a denial counts too."""
        by_turn = self._graph.index(ByTurn)
        for place, turn in enumerate(self._turns):
            flags, question = by_turn.flags(turn.id), self._safety_question(place)
            for flag in (flag for flag in flags if not flag.false_alarm):
                start = flag.start or max(0, turn.text.find(flag.words))
                before = question if flag.question or start == 0 else None
                point = Point(turn, start, start + len(flag.words), (), before)
                self._add("risk", point, words(self._language)["risks"][flag.kind])
            if question and not any(one.point.turn is turn and one.point.start == 0 for one in self._placed):
                end = len(turn.text) if len(turn.text.split()) <= WORDS_OF_AN_ANSWER else None
                span = (0, end) if end else quoted_span(turn.text, 0, 1, WORDS_OF_AN_ANSWER)
                self._add("risk", Point(turn, *span, (), question))
        # What was asked next, such as "What stops you?", belongs with a disclosure.
        for turn in dict.fromkeys(one.point.turn for one in self._placed if one.label):
            reply = reply_after(self._graph, turn)
            if reply and not any(one.point.turn is reply.turn for one in self._placed):
                self._add("risk", reply)

    def add_goals(self) -> None:
        """What was set in this session, and how it went with what was set before."""
        for goal in goals(self._graph, self._turns[-1].said_at):
            set_by, outcome = goal.quote, goal.outcome
            if set_by and set_by.turn_id in self._places:
                if goal.state == "set" and goal.agreed:
                    asked = LeadIn(set_by.turn_id, set_by.words, set_by.role, set_by.speaker)
                    self._add("agreed", self._point_at(goal.agreed)._replace(question=asked))
                elif goal.state == "set" and not self._is_shown(point := self._point_at(set_by)):
                    self._add("intended", point)
            elif outcome and outcome.turn_id in self._places:
                self._add("progress", self._point_at(outcome), goal.text)

    def add_changes(self) -> None:
        """What replaced or ended a standing fact. A first session has nothing to differ from."""
        if self._graph.index(ByTurn).before(self._turns[0]) is None:
            return
        by_words: dict[Point, list[Change]] = {}
        for claim, change in sheet_changes(self._graph, self._places, self._turns[-1].said_at):
            if change.kind != "new" and change.field in GROUP_OF_FIELD:
                by_words.setdefault(point_at(self._graph, claim), []).append(change)
        for point, changes in by_words.items():
            self._add("changes", point, "; ".join(change_labels(changes, self._language)))

    def add_face_sheet(self) -> None:
        sheet = face_sheet(self._graph, self._turns[-1].said_at)
        own = [entry for entry in (*sheet.entries, *sheet.details) if entry.field in GROUP_OF_FIELD]
        for relative in sheet.family:
            for entry in relative.entries:
                self._add_claim("family", entry)
        for entry in sheet.denied:
            if entry.field in GROUP_OF_FIELD:
                self._add_claim("denied", entry)
        for entry in own:
            self._add_claim(GROUP_OF_FIELD[entry.field], entry)

    def add_main_points(self) -> None:
        """One in a claim's sentence, or soon after it, stays with the claim: it may only say "it hurts"."""
        ranked, shown = ranked_points(self._graph, self._turns), [one.point for one in self._placed]
        hosts = [one for one in self._placed if one.kind in GROUP_OF_FIELD.values()]
        for point in in_order(fill(ranked, WORDS, shown), lambda _, point: leans_back(self._graph, point)):
            near = (
                one for one in hosts if one.point.start < point.start or _share_sentence(point, one.point)
            )
            host = min(near, key=lambda one: _words_between(one.point, point), default=None)
            if host and _words_between(host.point, point) <= NEAR_WORDS:
                self._add(host.kind, point)
            elif (point := self._with_question(point)).question or len(point.content) > 1:
                self._add("reported", point)

    def _with_question(self, point: Point) -> Point:
        opens = len(point.turn.text[: point.start].split()) <= OPENING_WORDS
        if point.question or not opens or point.length > SHORT_POINT:
            return point
        question = question_before(self._graph, point.turn)
        is_free = self._is_free(point.turn, 0, point.start)
        return point._replace(start=0, question=question) if question and is_free else point

    def _safety_question(self, place: int) -> LeadIn | None:
        """The last question about safety in what a clinician or the agent said just before that turn."""
        turn = self._turns[place]
        if turn.follows_gap or turn.role not in SOURCES_OF_FACT:
            return None
        earlier = (self._turns[before] for before in range(place - 1, -1, -1))
        for asking in takewhile(lambda one: one.role not in SOURCES_OF_FACT, earlier):
            for question, _, _ in safety_questions(asking.text):
                return LeadIn(asking.id, question, asking.role, asking.speaker)
        return None

    def _add_claim(self, kind: GroupKind, entry: Entry) -> None:
        """Quote the words of this session that give the line: those with its amount, or else the first."""
        claims = [self._graph.claims[one] for one in entry.claim_ids]
        told = [claim for claim in claims if claim.turn_id in self._places]
        if not told:
            return
        is_over = not entry.current and kind != "denied"
        measured = [claim for claim in told if (claim.state != "now" if is_over else claim.amount)]
        point = point_at(self._graph, measured[-1] if measured else told[0])
        if kind == "family" and any(SELF in one.subjects for one in point.relations[:1]):
            # "I've been low since Dad died" is about the patient.
            kind = "reported"
        if not self._is_shown(point):
            self._add(kind, point)

    def _point_at(self, quote: Quote) -> Point:
        turn = self._graph.turns[quote.turn_id]
        start = turn.text.index(quote.words)
        return exact_point(self._graph, turn, start, start + len(quote.words), quote.lead_in)

    def _is_shown(self, point: Point) -> bool:
        return any(repeats(point, one.point) for one in self._placed)

    def _add(self, kind: GroupKind, point: Point, label: str = "") -> None:
        self._placed.append(_Placed(kind, point, label))

    def _quotes(self, points: Iterable[Point]) -> Iterator[Quote]:
        """The points' quotations, with a lead-in as one of its own."""
        for quote in (point.quote(self._graph) for point in points):
            if asked := quote.lead_in:
                yield Quote(asked.turn_id, quote.day, asked.words, asked.role, asked.speaker)
            yield replace(quote, lead_in=None)


def _words_between(one: Point, other: Point) -> float:
    """Infinite for points of two turns."""
    between = one.turn.text[min(one.end, other.end) : max(one.start, other.start)]
    return len(between.split()) if one.turn is other.turn else inf


def _share_sentence(earlier: Point, later: Point) -> bool:
    spans = sentence_spans(earlier.turn.text) if earlier.turn is later.turn else ()
    return any(start < earlier.end and later.start < end for start, end in spans)
