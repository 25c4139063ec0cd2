"""The dialogue state, and the responses and moves that it is made of.

Each reply is stored with its moves. The state is rebuilt from the stored turns for every reply, so any
process can answer the next turn.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from graphcore.dialogue.intents import PatternMatcher, PatternName
from graphcore.dialogue.settings import ReplySettings
from graphcore.dialogue.templates import templates
from graphcore.extract.event_types import EVENT_TYPES
from graphcore.language.settings import LanguageSettings
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import turn_of
from graphcore.model.parse import Language, Parse
from graphcore.model.sessions import session_of
from graphcore.model.story import Event
from graphcore.model.truth import Correction, Flag, Turn
from graphcore.safety.settings import SafetySettings
from graphcore.search.decay import DecaySettings
from graphcore.search.settings import RecallSettings
from graphcore.time.settings import TimeSettings

_FIRST_LETTER = re.compile(r"^[¿¡]?\w")


class Move(NamedTuple):
    """One thing that a reply did, stored as "name#variant@about". It never holds a patient's words."""

    name: str
    """Usually the name of a template."""
    variant: int = 0
    """Which of the template's variants was said."""
    about: str = ""
    """The id of the turn or entity that the move concerns, if any."""

    def __str__(self) -> str:
        return f"{self.name}#{self.variant}@{self.about}"


def moves_of(turn: Turn) -> list[Move]:
    """The moves stored in an agent's turn."""
    found = []
    for stored in turn.moves:
        head, _, about = stored.partition("@")
        name, _, variant = head.partition("#")
        found.append(Move(name, int(variant) if variant.isdecimal() else 0, about))
    return found


class MoveHistory:
    """An index of the agent's moves in all sessions."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.sessions: set[str] = set()
        """The sessions in which the agent has replied."""
        self.last_used: dict[tuple[str, int], int] = {}
        """For each template name and variant, the arrival number of the last reply that used it."""
        self._about: dict[str, list[tuple[str, Turn]]] = defaultdict(list)

    def update(self, records: Sequence[Record]) -> None:
        for turn in records:
            if isinstance(turn, Turn) and turn.moves:
                self.sessions.add(session_of(self._graph, turn))
                for name, variant, about in moves_of(turn):
                    self.last_used[name, variant] = max(turn.arrival, self.last_used.get((name, variant), 0))
                    if about:
                        self._about[about].append((name, turn))

    def corrections(self, turn_id: str) -> list[str]:
        """The ids of the turns in which the patient corrected this turn."""
        return list(dict.fromkeys(reply.quotes[0] for reply in self.replies_about(turn_id, "corrected")))

    def replies_about(self, about: str, *names: str) -> list[Turn]:
        """The replies with a move about that id whose name starts with one of `names`."""
        return [turn for name, turn in self._about.get(about, ()) if name.startswith(names)]


class SourcedText(NamedTuple):
    """A slot's value that comes from the patient's words, with the turn that it comes from."""

    text: str
    turn_id: str


Slot = str | SourcedText | None


class Response(Struct, frozen=True):
    """A reply or a part of one: its text, its sources, its moves and the changes that it promises.

    Parts are joined with `+`. Adding None changes nothing.
    """

    text: str = ""
    quotes: tuple[str, ...] = ()
    """The ids of the turns that it draws on. The reply is forgotten with any of them."""
    moves: tuple[Move, ...] = ()
    forget: tuple[str, ...] = ()
    """The ids of the turns to delete."""
    corrections: tuple[Correction, ...] = ()
    referred: tuple[str, ...] = ()
    """The ids of open flags whose turns the patient asked to delete, which is left to the clinician."""

    def __add__(self, other: "Response | None") -> "Response":
        if other is None:
            return self
        return Response(
            f"{self.text} {other.text}".strip(),
            self.quotes + other.quotes,
            self.moves + other.moves,
            self.forget + other.forget,
            self.corrections + other.corrections,
            self.referred + other.referred,
        )


def silent_move(name: str, *turn_ids: str) -> Response:
    """A response with no text, which records a move about each of these turns."""
    return Response(quotes=turn_ids, moves=tuple(Move(name, about=turn_id) for turn_id in turn_ids))


@dataclass(frozen=True)
class DialogueState:
    """The conversation at the moment of a reply: the turn to answer, what came before, and the settings."""

    graph: Graph
    turn: Turn
    language: Language
    now: datetime
    settings: ReplySettings
    safety_settings: SafetySettings
    recall_settings: RecallSettings
    decay_settings: DecaySettings
    time_settings: TimeSettings
    language_settings: LanguageSettings
    analyse: Callable[[str], Parse]
    """Parses a text, such as a candidate reply."""
    parse_of: Callable[[str], Parse | None]
    """The stored parse of the turn with that id."""

    @cached_property
    def matcher(self) -> PatternMatcher:
        return PatternMatcher(self.turn.text, self.language)

    @cached_property
    def history(self) -> MoveHistory:
        return self.graph.index(MoveHistory)

    @cached_property
    def earlier_turns(self) -> list[Turn]:
        """The last turns before this one, in any session, the latest first."""
        return self.graph.index(ByTurn).last_before(self.turn, self.settings.session_reach)[::-1]

    @cached_property
    def session_name(self) -> str:
        return session_of(self.graph, self.turn)

    @cached_property
    def session_turns(self) -> list[Turn]:
        """Those of `earlier_turns` that belong to this session."""
        return [turn for turn in self.earlier_turns if session_of(self.graph, turn) == self.session_name]

    @cached_property
    def reply_moves(self) -> list[list[Move]]:
        """The moves of each reply in this session, the latest first."""
        return [moves_of(turn) for turn in self.session_turns if turn.moves]

    @cached_property
    def flags(self) -> list[Flag]:
        """The risk flags of this session up to this turn, without false alarms."""
        flagged = (
            (flag, self.graph.turns.get(flag.turn_id))
            for flag in self.graph.flags.values()
            if not flag.false_alarm
        )
        return [
            flag
            for flag, turn in flagged
            if turn
            and session_of(self.graph, turn) == self.session_name
            and in_time(turn) <= in_time(self.turn)
        ]

    @property
    def is_first_reply(self) -> bool:
        """Whether the agent has not yet replied in this session."""
        return self.session_name not in self.history.sessions

    def matches(self, name: PatternName) -> re.Match[str] | None:
        """The match of a named pattern in the turn being answered."""
        return self.matcher.find(name)

    def last_move(self, *names: str, within: int | None = 1) -> Move | None:
        """The latest move whose name starts with one of `names`, in the last `within` replies.

        With None, the whole session is searched.
        """
        moves = (move for reply in self.reply_moves[:within] for move in reversed(reply))
        return next((move for move in moves if move.name.startswith(names)), None)

    def has_unused_variant(self, name: str, **slots: Slot) -> bool:
        """Whether the template has a variant that these slots can fill and that this session has not used."""
        used_variants = {move.variant for reply in self.reply_moves for move in reply if move.name == name}
        return not used_variants.issuperset(self._fillable_variants(name, slots))

    def say(self, name: str, about: str = "", /, **slots: Slot) -> Response:
        """Fill in the template's least recently used variant, and record it as a move about `about`.

        Slots are filled once, so braces in a patient's words are never read as slots.
        """
        variants = templates(self.language, self.settings.templates)[name]

        def last_use(number: int) -> tuple[int, int]:
            return self.history.last_used.get((name, number), -1), -len(variants[number].slots)

        number = min(self._fillable_variants(name, slots), key=last_use)
        used = {slot: slots[slot] for slot in sorted(variants[number].slots)}
        text = variants[number].text.format_map(
            {slot: value.text if isinstance(value, SourcedText) else value for slot, value in used.items()}
        )
        sources = [about, turn_of(about), *(v.turn_id for v in used.values() if isinstance(v, SourcedText))]
        return Response(
            _FIRST_LETTER.sub(lambda first: first[0].upper(), text),
            tuple(source for source in sources if source in self.graph.turns),
            (Move(name, number, about),),
        )

    def _fillable_variants(self, name: str, slots: dict[str, Slot]) -> list[int]:
        """The numbers of the template's variants whose slots all have a value."""
        variants = templates(self.language, self.settings.templates).get(name, ())
        given = {slot for slot, value in slots.items() if value is not None}
        return [number for number, variant in enumerate(variants) if variant.slots <= given]


class EventIndex:
    """The events of the life story by type, by year and by what recurs."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.by_type: dict[str, dict[str, Event]] = defaultdict(dict)
        self.by_year: dict[int, dict[str, Event]] = defaultdict(dict)
        """The events that happened and have a date, whether it was told or follows from another."""
        self._by_recurrence_key: dict[str, dict[str, Event]] = defaultdict(dict)
        self._groups_of: dict[str, list[dict[str, Event]]] = {}

    def update(self, records: Sequence[Record]) -> None:
        for event in records:
            if isinstance(event, Event):
                for group in self._groups_of.get(event.id, ()):
                    del group[event.id]
                self._groups_of[event.id] = self._groups(event)
                for group in self._groups_of[event.id]:
                    group[event.id] = event

    def turns(self, event: Event) -> list[str]:
        """The ids of the turns that tell of the event, in the order said."""
        turns = {self._graph.turns[self._graph.tellings[one].turn_id] for one in event.telling_ids}
        return [turn.id for turn in sorted(turns, key=in_time)]

    def occasions_like(self, event: Event) -> list[Event]:
        """All the occasions of the same recurring thing, this one included."""
        groups = (self._by_recurrence_key[key] for key in self._recurrence_keys(event))
        return list({one.id: one for group in groups for one in group.values()}.values())

    def _recurrence_keys(self, event: Event) -> list[str]:
        """The event's pattern, and its action with its people.

        The second key is needed because a row with the boss may be typed as a quarrel or as work.
        """
        if event.pattern is None:
            return []
        keys = [event.pattern]
        relation_ids = self._graph.tellings[event.telling_ids[0]].relation_ids
        if event.people and relation_ids:
            action = self._graph.relations[relation_ids[0]].concept
            if action in EVENT_TYPES:
                keys.append(" ".join([action, *sorted(event.people)]))
        return keys

    def _groups(self, event: Event) -> list[dict[str, Event]]:
        groups = [
            self.by_type[event.event_type],
            *(self._by_recurrence_key[key] for key in self._recurrence_keys(event)),
        ]
        if event.when and event.when.days and event.status == "happened":
            groups += [self.by_year[year] for year in {day.year for day in event.when.days if day}]
        return groups
