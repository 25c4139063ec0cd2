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
from graphcore.clinical.amounts import AmountKind, amounts
from graphcore.clinical.face_sheet import Entry, face_sheet
from graphcore.clinical.goal_words import goal_words
from graphcore.clinical.goals import IMPORTANT, Goal, goals
from graphcore.clinical.homework import advice
from graphcore.clinical.importance import claims_in, tagged
from graphcore.clinical.main_points import fill, in_order, ranked_points, repeats
from graphcore.clinical.phrases import Stretch
from graphcore.clinical.points import (
    Point,
    exact_point,
    flagged_point,
    leans_back,
    point_at,
    points_of,
    question_before,
    quoted_point,
    reply_after,
    unnamed_people,
)
from graphcore.clinical.sessions import turns_of
from graphcore.clinical.sheet_changes import change_labels, sheet_changes
from graphcore.model.by_turn import ByTurn
from graphcore.model.claims import Field, is_sure
from graphcore.model.entries import SECTIONS
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.lead_in import LeadIn
from graphcore.model.parse import Language
from graphcore.model.personal import Modality
from graphcore.model.truth import SOURCES_OF_FACT, Turn
from graphcore.safety.answers import safety_questions
from graphcore.safety.quoting import quoted_span, sentence_spans
from graphcore.search.results import Quote

DraftForm = Literal["soap", "dap"]
GroupKind = Literal[
    "risk", "changes", "reported", "health", "measures", "medicines", "substances", "life", "family",
    "denied", "progress", "agreed", "advised", "intended",
]  # fmt: skip
"""In the order of the note."""
PLANS: tuple[GroupKind, ...] = ("agreed", "advised", "intended")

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
GROUP_OF_AMOUNT: dict[AmountKind, GroupKind] = {"substance": "substances", "count": "health"}
"""The other amounts are `measures`."""
PARTICULARS: tuple[Field, ...] = ("name", "born", "age")
"""The patient's own belong on the face sheet, and not in a note."""
UNDECIDED: tuple[Modality, ...] = ("plan", "intention", "wish", "obligation", "possibility")
MAIN_WORDS = 250
LONGEST_SENTENCE = 30
"""A sentence of up to so many words is quoted whole, so that no heading parts a clause from its subject."""
WORDS_OF_AN_ANSWER = 30
"""So many are quoted of the answer to a question about safety."""
NEAR_WORDS = 20
"""Points of one turn and heading make one line, if no more words than this lie between them."""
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
    """What the words alone do not show: a flag, an old and a new value, the goal they are about."""

    def pieces(self, language: Language) -> Iterator[tuple[str, Quote]]:
        """Each quotation with what stands before it: the label or a separator, and who else spoke."""
        previous = None
        for quote in self.quotes:
            speaker = quote.speaker or words(language)["roles"][quote.role]
            name = "" if quote.role == "patient" else f"{speaker}: "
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
    drafter.add_advice()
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
            DraftLine(
                tuple(self._quotes([*points[:-1], self._finished(points[-1])])),
                label or self._about(points[0]),
            )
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
        """Every disclosure, and every other answer to a question about safety, since a denial counts too.

        The screen's guess at the kind of risk is not given: a signature would make it a finding.
        """
        by_turn = self._graph.index(ByTurn)
        for place, turn in enumerate(self._turns):
            flags, question = by_turn.flags(turn.id), self._safety_question(place)
            for flag in flags:
                if not flag.false_alarm and (point := flagged_point(self._graph, flag)):
                    point = point._replace(question=question if flag.question or point.start == 0 else None)
                    self._placed.append(_Placed("risk", point, words(self._language)["note"]["flagged"]))
            if question and not any(one.point.turn is turn and one.point.start == 0 for one in self._placed):
                end = len(turn.text) if len(turn.text.split()) <= WORDS_OF_AN_ANSWER else None
                span = (0, end) if end else quoted_span(turn.text, 0, 1, WORDS_OF_AN_ANSWER)
                self._add("risk", Point(turn, *span, (), question))
        # The words that follow a disclosure may take it back, or make it worse.
        for place, one in enumerate(self._placed):
            turn, end = one.point.turn, one.point.end
            is_short = len(turn.text[end:].split()) <= REST_OF_SENTENCE
            if one.label and is_short and self._is_free(turn, end, len(turn.text)):
                self._placed[place] = one._replace(point=one.point._replace(end=len(turn.text.rstrip())))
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
                    self._add_homework(quoted_point(self._graph, set_by), goal.agreed)
                elif goal.state == "set" and not self._is_shown(point := quoted_point(self._graph, set_by)):
                    self._add("intended", self._with_subject(self._whole(point)))
            elif (
                outcome
                and outcome.turn_id in self._places
                and (goal.state != "set" or goal.kind == "homework")
            ):
                self._add("progress", self._whole(quoted_point(self._graph, outcome)), self._label(goal))

    def _label(self, goal: Goal) -> str:
        texts = words(self._language)
        label = texts["note_outcomes"][goal.state]
        return label.format(kind=texts["goal_kinds"][goal.kind], text=goal.text)

    def _add_homework(self, proposal: Point, agreed: Quote) -> None:
        """Tasks that one answer agreed to make one line."""
        answer, turn = quoted_point(self._graph, agreed), proposal.turn
        start, end = proposal.start, proposal.end
        for one in [one for one in self._placed if one.kind == "agreed" and one.point.meets(answer)]:
            self._placed.remove(one)
            other = one.point.question.words if one.point.question else proposal.words
            start, end = min(start, turn.text.index(other)), max(end, turn.text.index(other) + len(other))
        asked = LeadIn(turn.id, turn.text[start:end], turn.role, turn.speaker)
        self._placed.append(_Placed("agreed", answer._replace(question=asked)))

    def add_advice(self) -> None:
        """What a clinician advised or undertook, besides the homework."""
        agreed = [one.point.question for one in self._placed if one.kind == "agreed" and one.point.question]
        for turn in (turn for turn in self._turns if turn.role == "clinician"):
            for sentence in advice(turn):
                point = Point(turn, sentence.start, sentence.end, ())
                is_agreed = any(one.turn_id == turn.id and point.words in one.words for one in agreed)
                if not (is_agreed or self._is_shown(point)):
                    self._add("advised", point)

    def add_changes(self) -> None:
        """What replaced or ended a standing fact, and a new medicine. A first session has no changes."""
        if self._graph.index(ByTurn).before(self._turns[0]) is None:
            return
        for claim, change in sheet_changes(self._graph, self._places, self._turns[-1].said_at):
            is_news = change.kind != "new" or change.field == "medication"
            if is_news and change.field in GROUP_OF_FIELD:
                point = self._whole(point_at(self._graph, claim))
                self._add("changes", point, change_labels([change], self._language)[0])

    def add_face_sheet(self) -> None:
        """A sentence goes under the first heading that it fits. What it affirms outranks what it denies."""
        now = self._turns[-1].said_at
        told = list(amounts(self._graph, now, self._turns))
        for amount in told:
            if not self._is_shown(point := self._whole(point_at(self._graph, amount.words))):
                asked = question_before(self._graph, point.turn) if amount.question else None
                point = point._replace(question=point.question or asked)
                self._add(GROUP_OF_AMOUNT.get(amount.measure.kind, "measures"), point)
        sheet = face_sheet(self._graph, now)
        for entry in (*sheet.entries, *sheet.details):
            if entry.field in GROUP_OF_FIELD:
                self._add_claim(GROUP_OF_FIELD[entry.field], entry)
        for relative in sheet.family:
            for entry in relative.entries:
                self._add_claim("family", entry)
        for entry in sheet.denied:
            if entry.field in GROUP_OF_FIELD:
                self._add_claim("denied", entry)

    def add_main_points(self) -> None:
        """One that leans on the words just before it stays with them: it may only say "it hurts"."""
        ranked = (one for one in ranked_points(self._graph, self._turns) if not self._is_small_talk(one))
        shown = [one.point for one in self._placed]
        wholes = (self._whole(one) for one in ranked if not self._is_shown(one))
        for point in map(self._with_question, in_order(fill(wholes, MAIN_WORDS, shown))):
            if host := next((one for one in self._placed if self._belongs_with(point, one)), None):
                self._add(host.kind, point)
            elif (point := self._with_subject(point)).question or _is_statement(point):
                self._add("reported", point)

    def _belongs_with(self, point: Point, host: _Placed) -> bool:
        if (
            host.kind not in (*GROUP_OF_FIELD.values(), "measures", "family")
            or host.point.turn is not point.turn
        ):
            return False
        is_next = _words_between(host.point, point) <= BRIDGED_WORDS
        if point.start < host.point.start:
            return _share_sentence(point, host.point) or (
                is_next and bool(point.question) and point.question == host.point.question
            )
        return _share_sentence(host.point, point) or (is_next and self._leans(point))

    def _is_small_talk(self, point: Point) -> bool:
        """The patient's name or age, or something slight: an apology, a wish, or words that break off."""
        whole = self._whole(point)
        claims = [one for one in claims_in(self._graph, whole) if is_sure(one)]
        if claims:
            return all(one.holder_id == SELF and one.field in PARTICULARS for one in claims)
        sentence = next(one for one in Stretch(point.turn.text).sentences() if point.start < one.end)
        apologises = sentence.has(goal_words(point.turn.language or "en").apology)
        is_idle = bool(point.relations) and all(one.modality in UNDECIDED for one in point.relations)
        breaks_off = whole.words.endswith(("-", "—", "–", "…"))
        return (apologises or is_idle or breaks_off) and tagged(point) < IMPORTANT

    def _leans(self, point: Point) -> bool:
        """Whether its subject is a "she" or an "it", or is left unspoken and is not the patient."""
        if any(SELF in one.subjects for one in point.relations[:1]):
            return False
        opening = " ".join(point.words.split()[:BRIDGED_WORDS])
        has_pronoun = leans_back(self._graph, Point(point.turn, point.start, point.start + len(opening), ()))
        return has_pronoun or point.is_fragment or bool(unnamed_people(self._graph, point))

    def _about(self, point: Point) -> str:
        """Says who is meant, if the line would not."""
        names = () if point.question or not self._leans(point) else unnamed_people(self._graph, point)
        return words(self._language)["brief"]["about"].format(names=", ".join(names)) if names else ""

    def _whole(self, point: Point) -> Point:
        """The point with the rest of its sentence, if that is short and in no line yet."""
        turn = point.turn
        spans = [span for span in sentence_spans(turn.text) if point.overlaps(turn.id, *span)]
        if not spans or len(turn.text[spans[0][0] : spans[-1][1]].split()) > LONGEST_SENTENCE:
            return point
        starts = (one.start for one in points_of(self._graph, turn) if one.start >= spans[0][0])
        start, end = min(point.start, next(starts, point.start)), spans[-1][1]
        start = start if self._is_free(turn, start, point.start) else point.start
        end = end if self._is_free(turn, point.end, end) else point.end
        return exact_point(self._graph, turn, start, end, point.question)

    def _with_subject(self, point: Point) -> Point:
        """The point with the one before it, if it opens with a "he" or an "it" that was named there."""
        earlier = [one for one in points_of(self._graph, point.turn) if one.end <= point.start]
        if point.question or not (earlier and self._leans(point)):
            return point
        before = self._whole(earlier[-1])
        fits = len(point.turn.text[before.start : point.end].split()) <= LONGEST_SENTENCE
        is_free = self._is_free(point.turn, before.start, point.start)
        return (
            exact_point(self._graph, point.turn, before.start, point.end, before.question)
            if fits and is_free
            else point
        )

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
        if self._is_shown(point):
            return
        point = self._whole(point)
        if kind == "family" and any(SELF in one.subjects for one in point.relations):
            # "I've been low since Dad died" is about the patient.
            kind = "reported"
        self._add(kind, self._with_subject(point))

    def _is_shown(self, point: Point) -> bool:
        return any(repeats(point, one.point) for one in self._placed)

    def _add(self, kind: GroupKind, point: Point, label: str = "") -> None:
        """Words that are under that heading already are not quoted again, but get this label too."""
        for place, one in enumerate(self._placed):
            if one.kind == kind and one.point.meets(point):
                both = one.point._replace(
                    start=min(one.point.start, point.start), end=max(one.point.end, point.end)
                )
                labels = dict.fromkeys(filter(None, (one.label, label)))
                self._placed[place] = _Placed(kind, both, "; ".join(labels))
                return
        self._placed.append(_Placed(kind, point, label))

    def _quotes(self, points: Iterable[Point]) -> Iterator[Quote]:
        """The points' quotations, with a lead-in as one of its own."""
        for quote in (point.quote(self._graph) for point in points):
            if asked := quote.lead_in:
                yield Quote(asked.turn_id, quote.day, asked.words, asked.role, asked.speaker)
            yield replace(quote, lead_in=None)


def _is_statement(point: Point) -> bool:
    """Whether it says something with no question before it."""
    return len(point.content) > 1 and not point.is_fragment


def _words_between(one: Point, other: Point) -> float:
    """Infinite for points of two turns."""
    between = one.turn.text[min(one.end, other.end) : max(one.start, other.start)]
    return len(between.split()) if one.turn is other.turn else inf


def _share_sentence(earlier: Point, later: Point) -> bool:
    spans = sentence_spans(earlier.turn.text) if earlier.turn is later.turn else ()
    return any(start < earlier.end and later.start < end for start, end in spans)
