"""Finds the passages that a book, which is passed round, must not print unless someone includes them.

A flag or a mark holds back the sentences that it concerns, and nothing round them.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple, get_args

from graphcore.book.choices import made, photo_id
from graphcore.book.records import Reason
from graphcore.book.speech import sentence_bounds
from graphcore.clinic.album import Photo
from graphcore.extract.entity_corrections import EntityCorrections
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.ids import kind_of, turn_of
from graphcore.model.personal import Entity
from graphcore.model.sessions import is_story
from graphcore.model.story import Telling
from graphcore.model.truth import Correction
from graphcore.search.lookups import Links
from graphcore.story.corrections import story_corrections, telling_of

REASONS: tuple[Reason, ...] = get_args(Reason)
GAP = "[…]"
"""Stands where a passage is held back."""
LONGEST_TITLE = 2
"""A name's first word is no first name if it is as short as "Mr"."""
ALWAYS = datetime.min.replace(tzinfo=UTC)

_GAPS = re.compile(rf"{re.escape(GAP)}(\s*{re.escape(GAP)})+")
_OUTER_GAPS = re.compile(rf"\A\s*{re.escape(GAP)}|{re.escape(GAP)}\s*\Z")


class Span(NamedTuple):
    """A stretch of a turn that is held back."""

    turn_id: str
    start: int
    end: int
    reason: Reason
    since: datetime = ALWAYS
    """When it was marked. Only a later `include` overrides the mark."""


class Withheld:
    """The spans that are held back, by turn: joined where they overlap, and without those included since."""

    def __init__(self, graph: Graph, more: Iterable[Span] = ()) -> None:
        self._graph = graph
        found = defaultdict(list)
        for span in (*_flagged(graph), *_marked(graph), *more):
            found[span.turn_id].append(_whole_sentences(graph, span))
        included = defaultdict(list)
        for edit in made(graph, "include"):
            for target in edit.targets:
                if kind_of(target) == "passage" and (offset := target.rpartition(":")[2]).isdecimal():
                    included[turn_of(target)].append((int(offset), edit.made_at or ALWAYS))
        self._names = [
            (_name_of(graph.entities[one]), since) for one, since in marked_entities(graph).items()
        ]
        self._included = {
            one: edit.made_at or ALWAYS for edit in made(graph, "include") for one in edit.targets
        }
        self.spans: dict[str, list[Span]] = {}
        for turn_id, spans in found.items():
            if standing := [
                span
                for span in _joined(graph.turns[turn_id].text, spans)
                if not any(
                    span.start <= at < span.end and when >= span.since for at, when in included[turn_id]
                )
            ]:
                self.spans[turn_id] = standing

    def touches(self, turn_id: str, start: int, end: int) -> bool:
        return any(span.start < end and start < span.end for span in self.spans.get(turn_id, ()))

    def printed(self, turn_id: str) -> str:
        """The turn's text with a gap for each span, or "" if no word is left."""
        text, spans = self._graph.turns[turn_id].text, self.spans.get(turn_id)
        if not spans:
            return text.strip()
        for span in reversed(spans):
            text = f"{text[: span.start]}{GAP}{text[span.end :]}"
        return _OUTER_GAPS.sub("", _GAPS.sub(GAP, text)).strip()

    def last_mark_in(self, text: str) -> datetime | None:
        """If the text names someone or something that is marked: when that was last marked."""
        return max((since for name, since in self._names if _places_of(name, text)), default=None)

    def hides_caption(self, photo: Photo) -> bool:
        marked = self.last_mark_in(photo.caption)
        return marked is not None and self._included.get(photo_id(photo), ALWAYS) < marked

    def hides_pictures(self, turn_id: str) -> bool:
        """A photo may show the subject that is not to be raised, so a mark on any of its words hides it."""
        spans = self.spans.get(turn_id, ())
        return bool(spans) and (
            not self.printed(turn_id) or any(one.reason == "do_not_raise" for one in spans)
        )


def whole(graph: Graph, turn_id: str, reason: Reason, since: datetime = ALWAYS) -> Span:
    return Span(turn_id, 0, len(graph.turns[turn_id].text), reason, since)


def marked_entities(graph: Graph) -> dict[str, datetime]:
    """The people, places and things that are not to be raised, each with the time of its latest mark."""
    kept = graph.index(EntityCorrections).kept
    return {
        kept(target): edit.made_at or ALWAYS
        for edit in made(graph, "do_not_raise")
        for target in edit.targets
        if kind_of(target) == "entity" and kept(target) in graph.entities
    }


def _flagged(graph: Graph) -> Iterator[Span]:
    for flag in graph.flags.values():
        if not flag.false_alarm and (turn := graph.turns.get(flag.turn_id)):
            # The screen flags a repeated sentence once.
            places = [found.span() for found in re.finditer(re.escape(flag.words), turn.text)]
            for start, end in places or [(0, len(turn.text))]:
                yield Span(turn.id, start, end, "flagged")


def _marked(graph: Graph) -> Iterator[Span]:
    for entity_id, since in marked_entities(graph).items():
        for turn_id, start, end in _mentions(graph, graph.entities[entity_id]):
            yield Span(turn_id, start, end, "do_not_raise", since)
    yield from _marked_events(graph, [one for one in story_corrections(graph) if one.kind == "do_not_raise"])
    for unit in graph.units.values():
        if unit.is_false:
            yield Span(unit.turn_id, unit.start, unit.end, "marked_false")


def _marked_events(graph: Graph, marks: list[Correction]) -> Iterator[Span]:
    since = {target: edit.made_at or ALWAYS for edit in marks for target in edit.targets}
    by_telling = {telling_of(target): when for target, when in since.items() if kind_of(target) == "event"}
    for telling_id, when in by_telling.items():
        if telling := graph.tellings.get(telling_id):
            yield _span_of(graph, telling, when)
        elif turn_of(telling_id) in graph.turns:
            yield whole(graph, turn_of(telling_id), "do_not_raise", when)
    for event in graph.events.values() if marks else ():
        if event.do_not_raise or graph.topics[event.topic_id].do_not_raise:
            own = [by_telling[one] for one in event.telling_ids if one in by_telling]
            when = max(own or [since.get(event.topic_id, max(since.values()))])
            yield from (_span_of(graph, graph.tellings[one], when) for one in event.telling_ids)


def _span_of(graph: Graph, telling: Telling, since: datetime) -> Span:
    if is_story(graph.turns[telling.turn_id]):
        return whole(graph, telling.turn_id, "do_not_raise", since)
    return Span(telling.turn_id, telling.start, telling.end, "do_not_raise", since)


def _mentions(graph: Graph, entity: Entity) -> Iterator[tuple[str, int, int]]:
    """Where the entity is spoken of: by name in anyone's turn, or in any way in a clause that was read."""
    name = _name_of(entity)
    by_turn, mentioning = graph.index(ByTurn), graph.index(Links).turns(entity.id)
    for turn in graph.turns.values():
        places = _places_of(name, turn.text)
        if turn.id in mentioning:
            places += [(one.start, one.end) for one in by_turn.units(turn.id) if entity.id in one.named]
            places += [
                (one.start, one.end)
                for one in by_turn.relations(turn.id)
                if entity.id in (*one.subjects, *one.others, one.source_id)
            ]
            places += [
                (one.start, one.end)
                for one in by_turn.tellings(turn.id)
                if entity.id in one.entity_ids and _is_mostly_about(turn.text, one, places)
            ]
        yield from ((turn.id, start, end) for start, end in places)


def _name_of(entity: Entity) -> re.Pattern[str] | None:
    full = entity.proper_name or ""
    names = [one for one in (full, *full.split()[:1], *entity.aliases) if one[:1].isupper()]
    names = [re.escape(one) for one in names if one == full or len(one.rstrip(".")) > LONGEST_TITLE]
    return re.compile(rf"\b(?:{'|'.join(names)})\b", re.IGNORECASE) if names else None


def _places_of(name: re.Pattern[str] | None, text: str) -> list[tuple[int, int]]:
    """ "Rose" is no name in "the sun rose", unless the whole text is in lower case."""
    found = name.finditer(text) if name else ()
    return [one.span() for one in found if one[0][0].isupper() or text.islower()]


def _is_mostly_about(text: str, telling: Telling, places: list[tuple[int, int]]) -> bool:
    """Whether most of the telling's sentences hold one of those places, or none can be singled out."""
    sentences = [one for one in sentence_bounds(text) if one[0] < telling.end and telling.start < one[1]]
    count = sum(any(start < last and first < end for start, end in places) for first, last in sentences)
    return not count or 2 * count > len(sentences)


def _whole_sentences(graph: Graph, span: Span) -> Span:
    bounds = sentence_bounds(graph.turns[span.turn_id].text)
    touched = [(start, end) for start, end in bounds if start < span.end and span.start < end]
    return span._replace(start=touched[0][0], end=touched[-1][1]) if touched else span


def _joined(text: str, spans: list[Span]) -> list[Span]:
    """Join the spans that overlap, and those that follow each other for one reason."""
    joined: list[Span] = []
    for span in sorted(spans):
        last = joined[-1] if joined else None
        if last and (
            span.start < last.end or (span.reason == last.reason and not text[last.end : span.start].strip())
        ):
            joined[-1] = last._replace(
                end=max(last.end, span.end),
                reason=min(last.reason, span.reason, key=REASONS.index),
                since=max(last.since, span.since),
            )
        else:
            joined.append(span)
    return joined
