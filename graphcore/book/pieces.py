"""Cuts a patient's turns into the pieces that the book places: whole stories, and stretches of speech.

What was typed in is a story, and is printed as it stands. An interview is printed in stretches, each from a
question on. From a chat, with the agent or among the family, only the messages that tell of something go in.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from graphcore.book.held_back import Span, whole
from graphcore.book.speech import breaks_off, forms, is_punctuated, is_speech, only_listens, speech_words
from graphcore.extract.event_types import SMALL_TALK
from graphcore.model.by_turn import ByTurn
from graphcore.model.forgotten import is_imported
from graphcore.model.graph import Graph
from graphcore.model.parse import Language
from graphcore.model.sessions import is_story, session_of
from graphcore.model.story import Event
from graphcore.model.truth import SOURCES_OF_FACT, Turn
from graphcore.search.discretion import flagged_turns, may_quote
from graphcore.search.lookups import Links

STRETCH_CHARACTERS = 900
"""A stretch of an interview has at least so many before a new question may begin another."""
OPENING_WORDS = 7
"""A question of fewer words only follows up the answer before it."""
INTERRUPTION_WORDS = 3
LONG_ANSWER_WORDS = 15
STORY_WORDS = 30
"""A message of a chat is a story if it has so many words, even if no event was found in it."""
ASKING_SHARE = 0.3
"""A relative who says less than the patient is interviewing if this share of their turns are questions."""
PRIVATE_TYPES = ("abuse", "self_harm")
"""What someone tells a listener of these is held back, although no flag was raised."""
SURELY_PRIVATE = 0.5


@dataclass
class Piece:
    """Turns that are printed together."""

    turns: list[Turn]
    is_spoken: bool = False
    askers: frozenset[str] = frozenset()
    """The roles whose turns are printed as questions."""
    events: list[Event] = field(default_factory=list)
    """What it tells of, the event with the most words first."""

    @property
    def answers(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.role not in self.askers]


class Pieces:
    """The pieces in the order told, and the passages that are held back because of where they were said."""

    def __init__(self, graph: Graph, language: Language, with_photos: frozenset[str]) -> None:
        self._graph, self._language, self._with_photos = graph, language, with_photos
        self._links = graph.index(Links)
        self._flagged = {session_of(graph, turn) for turn in flagged_turns(graph)}
        self.held: list[Span] = []
        sessions = defaultdict(list)
        for turn in graph.index(ByTurn).turns:
            sessions[turn.session or session_of(graph, turn)].append(turn)
        self.all = [piece for turns in sessions.values() for piece in self._of_session(turns)]
        for piece in self.all:
            piece.events = self._events(piece.answers)

    def _of_session(self, turns: list[Turn]) -> Iterator[Piece]:
        told = [turn for turn in turns if turn.role in SOURCES_OF_FACT]
        roles = {turn.role for turn in turns}
        first = turns[0]
        if not told:
            return
        if is_story(told[0]):
            yield from (Piece([turn]) for turn in told)
        elif "agent" in roles:
            yield from self._chat(told, with_agent=True)
        elif first.session is None:
            yield from self._loose(turns)
        elif len(told) < len(turns):
            yield from self._stretches(turns, frozenset(roles.difference(SOURCES_OF_FACT)))
        elif _is_family_interview(told):
            yield from self._stretches(turns, frozenset(["companion"]))
        elif is_imported(first.session) and len({(turn.role, turn.speaker) for turn in told}) > 1:
            yield from self._chat(told, with_agent=False)
        elif is_imported(first.session) and is_speech(" ".join(one.text for one in told), self._language):
            yield from self._stretches(turns, frozenset())
        else:
            yield from (Piece([turn]) for turn in told)

    def _loose(self, turns: list[Turn]) -> Iterator[Piece]:
        """Turns of no session are stories, or answers. A clinician's turn that asks nothing may be a note."""
        for before, turn in zip([None, *turns], turns, strict=False):
            if turn.role not in SOURCES_OF_FACT:
                continue
            if before and before.role not in SOURCES_OF_FACT and before.text.rstrip().endswith("?"):
                yield from self._stretches([before, turn], frozenset([before.role]))
            else:
                yield Piece([turn])

    def _chat(self, turns: list[Turn], *, with_agent: bool) -> Iterator[Piece]:
        """Nobody chats to be printed. So what the agent would not bring up stays private here too."""
        for turn in turns:
            events = self._links.events(turn.id)
            tells = any(one.status == "happened" and one.event_type != SMALL_TALK for one in events)
            if any(event.pinned for event in events):
                pass
            elif not (tells or turn.id in self._with_photos or len(turn.text.split()) >= STORY_WORDS):
                self.held.append(whole(self._graph, turn.id, "chat"))
            elif with_agent and turn.role == "patient" and not may_quote(self._graph, turn.id):
                self.held.append(whole(self._graph, turn.id, "private"))
            else:
                self.held += self._private(turn)
            yield Piece([turn])

    def _stretches(self, turns: list[Turn], askers: frozenset[str]) -> Iterator[Piece]:
        if session_of(self._graph, turns[0]) in self._flagged:
            self.held += self._answers_about_safety(turns, askers)
        piece, size = Piece([], True, askers), 0
        for before, turn in zip([None, *turns], turns, strict=False):
            if before and size >= STRETCH_CHARACTERS and self._may_open(before, turn, askers):
                yield piece
                piece, size = Piece([], True, askers), 0
            piece.turns.append(turn)
            if turn.role not in askers:
                size += len(turn.text)
                self.held += self._private(turn)
        if size:
            yield piece

    def _may_open(self, before: Turn, turn: Turn, askers: frozenset[str]) -> bool:
        if before.role in askers or breaks_off(before.text, self._language):
            return False
        return turn.role in askers and len(turn.text.split()) >= OPENING_WORDS if askers else True

    def _private(self, turn: Turn) -> Iterator[Span]:
        for telling in (one for one in self._links.tellings(turn.id) if one.event_type in PRIVATE_TYPES):
            # It imports numpy, which is slow to load, and few books need it.
            from graphcore.story.mentions import odds_of

            event = self._links.event(telling.id)
            if odds_of(telling).max() >= SURELY_PRIVATE and event and not event.pinned:
                yield Span(turn.id, telling.start, telling.end, "private")

    def _answers_about_safety(self, turns: list[Turn], askers: frozenset[str]) -> Iterator[Span]:
        """To print "Do you have a plan to end your life?" would give away the flagged words before it."""
        # The patterns take long to compile, and few books need them.
        from graphcore.safety.answers import safety_questions

        for asked, turn in pairwise(turns):
            if asked.role in askers and turn.role not in askers and any(safety_questions(asked.text)):
                yield whole(self._graph, turn.id, "safety_question")

    def _events(self, turns: Sequence[Turn]) -> list[Event]:
        if len(turns) == 1 and is_story(turns[0]):
            return self._links.events(turns[0].id)
        sizes: Counter[str] = Counter()
        for telling in (one for turn in turns for one in self._links.tellings(turn.id)):
            if event := self._links.event(telling.id):
                sizes[event.id] += telling.end - telling.start
        return [self._graph.events[event_id] for event_id, _ in sizes.most_common()]


def is_aside(piece: Piece, place: int, language: Language) -> bool:
    """Whether the interviewer's turn at that place only shows that they are listening."""
    turn = piece.turns[place]
    if only_listens(turn.text, turn.language or language):
        return True
    if "?" in turn.text or not place or len(words := forms(turn.text)) > INTERRUPTION_WORDS:
        return False
    before = piece.turns[place - 1]
    if before.role in piece.askers:
        return False
    # With no punctuation, a few words in the course of a long answer are a comment, unless they plainly ask.
    answer = takewhile(lambda one: one.role not in piece.askers, reversed(piece.turns[:place]))
    comments = (
        not is_punctuated(before.text)
        and speech_words(language).asking.isdisjoint(words)
        and sum(len(one.text.split()) for one in answer) >= LONG_ANSWER_WORDS
    )
    return comments or set(words) <= set(forms(before.text)) or breaks_off(before.text, language)


def _is_family_interview(turns: Sequence[Turn]) -> bool:
    theirs = [turn.text for turn in turns if turn.role == "companion"]
    own = sum(len(turn.text) for turn in turns if turn.role == "patient")
    asking = sum("?" in text for text in theirs)
    return bool(theirs) and asking >= ASKING_SHARE * len(theirs) and sum(map(len, theirs)) < own
