"""The clinician's summary before a session, to be read in a minute.

Each point is quoted once, under the first heading that claims it. It reads stored records only, and loads no
model.
"""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import partial
from heapq import nlargest
from itertools import islice
from operator import attrgetter, itemgetter

from msgspec import Struct
from msgspec.structs import replace

from graphcore.clinical.goals import Goal, goals
from graphcore.clinical.importance import claims_in, tagged
from graphcore.clinical.main_points import fill, in_order, ranked_points, repeats
from graphcore.clinical.outcomes import GoalKind
from graphcore.clinical.phrases import Stretch
from graphcore.clinical.points import (
    Point,
    flagged_point,
    leans_back,
    point_at,
    quoted_point,
    reply_after,
    unnamed_people,
)
from graphcore.clinical.sheet_changes import Change, sheet_changes
from graphcore.clinical.subjects import Subject, has_gone_quiet, subjects
from graphcore.model.by_turn import ByTurn
from graphcore.model.claims import Claim, Field
from graphcore.model.graph import Graph
from graphcore.model.personal import Excerpt, Relation, Status
from graphcore.model.sessions import session_of
from graphcore.model.truth import SOURCES_OF_FACT, Flag, Turn, gravest_first
from graphcore.search.discretion import is_do_not_raise
from graphcore.search.lookups import Links, quote
from graphcore.search.results import Quote
from graphcore.search.settings import RecallSettings
from graphcore.search.word_lists import word_lists

ALWAYS_SHOWN: tuple[Field, ...] = ("medication", "died")
"""What is new in any other field is shown only if it is important enough. A change or an ending always is."""
FLAGS_SHARE = 0.3
"""At most this share of the brief's words goes to flags. All are shown, but they never crowd out the rest."""
REPLIES_TO_FLAGS = 3
MENTIONS_TRIED = 12
"""A subject's quotation is chosen among so many of its latest mentions."""
WORTH_A_LINE, WEIGHTY = 0.2, 0.4
"""The importances from which earlier words are quoted for a subject, and recalled for themselves."""


class Line(Struct, frozen=True):
    """One line of the brief."""

    text: str
    """The quoted words, unless the line names a person, a complaint, or a goal that a clinician typed."""
    quote: Quote | None
    """None only for a goal that a clinician typed."""
    status: Status = "happened"
    event_id: str | None = None
    occasions: int = 1
    """How many times it was told to have happened."""
    sessions: int = 1
    """For what recurs or has gone quiet: the number of sessions in which it came up."""
    due: date | None = None
    """For a plan, its first day."""
    do_not_raise: bool = False
    about: tuple[str, ...] = ()
    """Whom the words probably mean by "he" or "she", or by no word at all."""
    changes: tuple[Change, ...] = ()
    kind: GoalKind | None = None
    later: Quote | None = None
    """The latest word on a goal, or the correction of a date in the quotation."""
    flag_id: str | None = None
    """In `after_flags`: the disclosure that it followed."""

    @property
    def name(self) -> str:
        """The text, if it is not just the quotation again."""
        return "" if self.quote and self.text == self.quote.words else self.text


class Brief(Struct, frozen=True):
    """What a clinician reads before a session, in the order in which it is read."""

    day: date
    last_session: date | None
    since: date | None
    """The first day that `changes` and `new` cover."""
    flags: tuple[Flag, ...]
    """All the open flags, the gravest first."""
    after_flags: tuple[Line, ...]
    """The answers to the questions that followed the gravest of those disclosures."""
    changes: tuple[Line, ...]
    new: tuple[Line, ...]
    """The main things said, in the order said."""
    due: tuple[Line, ...]
    """Homework, plans and goals to follow up."""
    recurring: tuple[Line, ...]
    quiet: tuple[Line, ...]
    distressing: tuple[Line, ...]
    """Hard things that were told in the weeks before `since`, and are under no other heading."""


def brief(graph: Graph, now: datetime, settings: RecallSettings) -> Brief:
    """Summarise what had been said by `now`."""
    said = [turn for turn in graph.index(ByTurn).turns if turn.said_at <= now]
    own = [turn for turn in said if turn.role in SOURCES_OF_FACT]
    sessions = {turn.id: session_of(graph, turn) for turn in own}
    latest = _since_last_time(graph, said, own, sessions, now, settings)
    page = _Page(graph, settings, now)

    flags = gravest_first(flag for flag in graph.flags.values() if flag.acknowledged_at is None)
    after_flags = page.after_flags(flags)
    due = page.to_follow_up(latest)
    page.choose_news(latest)

    recent = _last_turns(own, sessions, settings.quiet_sessions, now - timedelta(days=settings.quiet_days))
    recent_ids, told = {turn.id for turn in (*recent, *latest)}, subjects(graph, sessions)
    recurring = page.subjects(one for one in told if one.mentions[-1].turn_id in recent_ids)
    quiet = page.subjects(one for one in told if has_gone_quiet(graph, one, recent_ids))
    changes, new = page.news()
    return Brief(
        day=graph.local_day(now),
        last_session=graph.local_day(own[-1].said_at) if own else None,
        since=graph.local_day(latest[0].said_at) if latest else None,
        flags=tuple(flags),
        after_flags=after_flags,
        changes=changes,
        new=new,
        due=due,
        recurring=recurring,
        quiet=quiet,
        distressing=page.hard_things([turn for turn in own if turn.said_at < latest[0].said_at]),
    )


def _since_last_time(
    graph: Graph,
    said: Sequence[Turn],
    own: Sequence[Turn],
    sessions: dict[str, str],
    now: datetime,
    settings: RecallSettings,
) -> list[Turn]:
    """The last session with a clinician and all since. With none lately, the last session and days."""
    attended = next((turn for turn in reversed(said) if turn.role == "clinician"), None)
    if own and attended and (own[-1].said_at - attended.said_at).days <= settings.overdue_days:
        session, day = session_of(graph, attended), graph.local_day(attended.said_at)
        # A caller may give every session one name.
        since = next(
            turn.said_at
            for turn in said
            if (attended.said_at - turn.said_at).days <= 1
            and (session_of(graph, turn) == session or graph.local_day(turn.said_at) == day)
        )
        if turns := [turn for turn in own if turn.said_at >= since]:
            return turns
    return _last_turns(own, sessions, 1, now - timedelta(days=settings.new_days))


def _last_turns(turns: Sequence[Turn], sessions: dict[str, str], count: int, since: datetime) -> list[Turn]:
    """The turns of the last `count` sessions, and all since that time."""
    last = set(islice(dict.fromkeys(reversed(sessions.values())), count))
    return [turn for turn in turns if turn.said_at >= since or sessions[turn.id] in last]


def _may_be_hard(graph: Graph, told: Relation) -> bool:
    """A telling's valence is that of its subject, so good news of an illness has a bad one too.

    So this rules out whatever is denied or over, an old measure, and a sentence of thanks or gladness.
    """
    sentences = Stretch(graph.turns[told.turn_id].text).sentences()
    words = next((one.line for one in sentences if told.start < one.end), "")
    glad = word_lists(told.language).bright | word_lists(told.language).relieved
    claims = claims_in(graph, point_at(graph, told))
    is_over = told.superseded_by or any(
        claim.state in ("ended", "never") or claim.field == "measure" for claim in claims
    )
    return told.status == "happened" and not is_over and not any(f" {one} " in f" {words} " for one in glad)


class _Page:
    """Fills the headings one after another, and keeps track of what is shown and of the words left."""

    def __init__(self, graph: Graph, settings: RecallSettings, now: datetime) -> None:
        self._graph, self._settings, self._now = graph, settings, now
        self._shown: list[Point] = []
        self._changed: list[tuple[Claim, Change]] = []
        self._needed: list[Point] = []
        """The points since last time that are shown whatever their importance."""
        self._important: list[Point] = []
        self._of_subjects: set[str | None] = set()
        """The ids of the relations that tell of a complaint or a fact which has a line."""
        self._words_left = settings.brief_words

    def after_flags(self, flags: Sequence[Flag]) -> tuple[Line, ...]:
        """Count the flags' words as shown, and give the answers that followed them."""
        disclosures = {flag.id: point for flag in flags if (point := flagged_point(self._graph, flag))}
        self._shown += disclosures.values()
        replies = {
            flag_id: reply
            for flag_id, point in islice(disclosures.items(), REPLIES_TO_FLAGS)
            if (reply := reply_after(self._graph, point.turn))
            and reply.turn.said_at <= self._now
            and self._take(reply)
        }
        words = sum(point.length for point in (*disclosures.values(), *replies.values()))
        self._words_left -= min(words, round(FLAGS_SHARE * self._words_left))
        return tuple(replace(self.line(reply), flag_id=flag_id) for flag_id, reply in replies.items())

    def to_follow_up(self, latest: Sequence[Turn]) -> tuple[Line, ...]:
        """What is still set: the homework, then the plans that are near, then the goals."""
        graph, settings, latest_ids = self._graph, self._settings, {turn.id for turn in latest}
        today, last_said = graph.local_day(self._now), latest[-1].said_at if latest else self._now
        last_day = graph.local_day(last_said)
        since = min(
            self._now - timedelta(settings.overdue_days + 1), last_said - timedelta(settings.quiet_days + 1)
        )

        def is_timely(goal: Goal) -> bool:
            if goal.due and goal.kind == "plan":
                return -settings.overdue_days <= (goal.due - today).days <= settings.due_ahead_days
            return goal.kind == "goal" or (last_day - goal.day).days <= settings.quiet_days

        def urgency(goal: Goal) -> tuple[int, int]:
            return ("homework", "plan", "goal").index(goal.kind), abs(((goal.due or goal.day) - today).days)

        still_set = (
            goal for goal in goals(graph, self._now, since=since) if goal.state == "set" and is_timely(goal)
        )
        lines = (self._goal_line(goal, latest_ids) for goal in sorted(still_set, key=urgency))
        return tuple(islice(filter(None, lines), 2 * settings.brief_lines))

    def choose_news(self, latest: Sequence[Turn]) -> None:
        """Choose what must be shown of these turns, and then the most important of the rest."""
        graph, turn_ids = self._graph, {turn.id for turn in latest}
        self._changed = list(sheet_changes(graph, turn_ids, self._now))
        needed = [
            point_at(graph, claim)
            for claim, change in self._changed
            if change.kind != "new" or change.disputed or change.field in ALWAYS_SHOWN
        ]
        for flag in graph.flags.values():
            # An acknowledged flag has left the top, but is still among the main things said.
            if (
                flag.turn_id in turn_ids
                and not flag.false_alarm
                and (point := flagged_point(self._graph, flag))
            ):
                needed += filter(None, (point, reply_after(graph, point.turn)))
        for point in needed:
            # A change is shown even if its words are much like another's.
            if point.turn.id in turn_ids and not any(map(point.meets, self._shown)):
                self._needed.append(point)
                self._shown.append(point)
        words = self._words_left - sum(point.length for point in self._needed)
        self._important = fill(ranked_points(graph, latest), words, self._shown)
        self._shown += self._important

    def news(self) -> tuple[tuple[Line, ...], tuple[Line, ...]]:
        """The lines of the chosen points that changed the face sheet, and those of the others."""

        def goes_on(last: Point, point: Point) -> bool:
            if self._changes_in(point):
                return False
            has_own_time = any(one.when and one.when.words for one in point.relations[:1])
            return leans_back(self._graph, point) or not (has_own_time or self._changes_in(last))

        lines = list(map(self.line, in_order([*self._needed, *self._important], goes_on)))
        return tuple(one for one in lines if one.changes), tuple(one for one in lines if not one.changes)

    def subjects(self, told: Iterable[Subject]) -> tuple[Line, ...]:
        """A line for each subject. One that has no other words takes its point from the main things said."""
        return tuple(islice(filter(None, map(self._subject_line, told)), self._settings.brief_lines))

    def hard_things(self, earlier: Sequence[Turn]) -> tuple[Line, ...]:
        """The most important of the distressing events that were told lately, and are no listed subject."""
        graph, settings = self._graph, self._settings
        by_turn, since = graph.index(ByTurn), self._now - timedelta(days=settings.overdue_days)
        told = [
            (telling.valence * core.importance, core)
            for turn in earlier
            if turn.said_at >= since
            for telling in by_turn.tellings(turn.id)
            if telling.valence <= settings.distressing_valence and not telling.is_remark
            for core in nlargest(
                1, map(graph.relations.__getitem__, telling.relation_ids), key=attrgetter("importance")
            )
            if core.importance >= WEIGHTY and core.id not in self._of_subjects
        ]
        hard = (
            point_at(graph, core) for _, core in sorted(told, key=itemgetter(0)) if _may_be_hard(graph, core)
        )
        return tuple(map(self.line, islice(filter(self._take, hard), settings.brief_lines - 1)))

    def line(self, point: Point) -> Line:
        graph = self._graph
        main = max(point.relations, key=lambda one: one.importance, default=None)
        # In "I wish I could sleep and not wake" nothing is denied.
        is_supposed = any(one.status == "hypothetical" for one in point.relations[:1])
        event = graph.index(Links).event_of(main) if main else None
        corrected = next((one.corrected_in for one in point.relations if one.corrected_in), None)
        is_apart = corrected and not point.overlaps(corrected.turn_id, corrected.start, corrected.end)
        return Line(
            point.words,
            point.quote(graph),
            "hypothetical" if is_supposed else main.status if main else "happened",
            event.id if event else None,
            do_not_raise=is_do_not_raise(graph, point.turn.id),
            about=() if point.question else unnamed_people(graph, point),
            changes=self._changes_in(point),
            later=quote(graph, corrected) if corrected and is_apart else None,
        )

    def _changes_in(self, point: Point) -> tuple[Change, ...]:
        found = (one for claim, one in self._changed if point.overlaps(claim.turn_id, claim.start, claim.end))
        return tuple(dict.fromkeys(found))

    def _take(self, point: Point) -> bool:
        """Count the point as shown, unless it repeats one that is."""
        is_new = not any(repeats(point, other) for other in self._shown)
        self._shown += [point] * is_new
        return is_new

    def _goal_line(self, goal: Goal, latest_ids: set[str]) -> Line | None:
        line = Line(goal.text, None)
        if goal.quote:
            if not self._take(point := self._quoted(goal.quote)):
                return None
            self._words_left -= point.length * (point.turn.id in latest_ids or goal.kind == "homework")
            line = self.line(point)
        # What was said of it last time is among the main things, if it matters.
        if goal.outcome and goal.outcome.turn_id not in latest_ids:
            outcome = self._quoted(goal.outcome)
            line = replace(line, later=outcome.quote(self._graph)) if self._take(outcome) else line
        return replace(line, status="planned", due=goal.due, kind=goal.kind, do_not_raise=goal.do_not_raise)

    def _quoted(self, said: Quote) -> Point:
        exact = quoted_point(self._graph, said)
        point = point_at(self._graph, Excerpt(said.turn_id, exact.start, exact.end))
        return point._replace(question=point.question or said.lead_in)

    def _subject_line(self, subject: Subject) -> Line | None:
        """A name is shown with the latest words about it that matter, and are under no other heading."""
        mentions = subject.mentions[-MENTIONS_TRIED if subject.name else -1 :]
        points = [point_at(self._graph, one) for one in reversed(mentions)]
        standing = (one for one in points if not any(told.superseded_by for told in one.relations))
        plain_first = sorted(
            standing, key=lambda one: (bool(unnamed_people(self._graph, one)), tagged(one) < WORTH_A_LINE)
        )
        point = next(filter(self._take, plain_first), None)
        if not point and (point := next(filter(partial(repeats, points[0]), self._important), None)):
            self._important.remove(point)
        if not point:
            return None
        for one in subject.mentions:
            if isinstance(one, Claim) or not subject.name:
                self._of_subjects.add(one.relation_id if isinstance(one, Claim) else one.id)
        line = replace(self.line(point), sessions=subject.sessions, occasions=subject.occasions)
        return replace(line, text=subject.name, about=(), changes=()) if subject.name else line
