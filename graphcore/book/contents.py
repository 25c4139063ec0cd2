"""Makes the book. Every sentence that was entered is in a chapter, or in the list of what is held back."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from itertools import groupby
from textwrap import shorten

from msgspec.structs import replace

from graphcore.book.chapters import Draft, chapters, chosen_arrangement, has_stated_date
from graphcore.book.choices import left_out, passage_id, photo_id, story_id
from graphcore.book.held_back import Withheld, marked_entities
from graphcore.book.people import close_people, likely_pairs
from graphcore.book.pieces import Piece, Pieces, is_aside
from graphcore.book.records import (
    Book,
    Chapter,
    FamilyTree,
    HeldBack,
    Milestone,
    Paragraph,
    Picture,
    PrintedStory,
)
from graphcore.book.speech import as_written, in_paragraphs, sentences_around, tidy
from graphcore.clinic.album import Photo
from graphcore.clinic.translations import words
from graphcore.clinical.genogram.build import genogram
from graphcore.extract.lexicon.people import term_for
from graphcore.extract.milestones import PARENTS, SPOUSES
from graphcore.model.by_turn import in_time
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF, turn_of
from graphcore.model.in_order import spoken_language
from graphcore.model.parse import Language
from graphcore.model.personal import Entity
from graphcore.model.story import Event
from graphcore.model.truth import Turn
from graphcore.search.lookups import Links
from graphcore.story.views import in_order, time_label
from graphcore.time.years import bounds, day_of, is_firm

VOLUME_CHARACTERS = 40_000
"""The pages show so much at a time, which keeps them quick."""
MILESTONE_TYPES = (
    "birth", "wedding", "child_birth", "emigration", "first_job", "retirement", "meeting_partner",
    "graduation", "own_business", "grandchild_birth", "military_service", "death", "engagement", "promotion",
    "achievement", "new_job", "moving", "school", "studies",
)  # fmt: skip
"""Where the page cannot hold them all, the earlier types are kept."""
LONGEST_LINE = 130
MILESTONES = 12
FEWEST_MILESTONES = 3
FEWEST_RELATIVES = 2
WIDEST_UPRIGHT = 650
"""In pixels. A wider family tree gets a page that lies on its side."""


class Manuscript:
    """What may be printed of one patient, before it is worded. "About me" draws on it too."""

    def __init__(self, graph: Graph, photos: Iterable[Photo] = ()) -> None:
        self.graph = graph
        self.language: Language = spoken_language(graph) or "en"
        self._photos: dict[str, list[tuple[int, Photo]]] = defaultdict(list)
        for place, photo in enumerate(photos):
            self._photos[photo.turn_id].append((place, photo))
        self._cut = Pieces(graph, self.language, frozenset(self._photos))
        self.withheld = Withheld(graph, self._cut.held)
        self._left_out = [[turn_of(one) for one in ids] for ids in left_out(graph)]
        self._gone = {turn_id for story in self._left_out for turn_id in story}
        self.pieces = [one for one in self._cut.all if any(self._printed(turn) for turn in one.answers)]

    def may_print(self, turn_id: str, start: int, end: int) -> bool:
        return turn_id not in self._gone and not self.withheld.touches(turn_id, start, end)

    def may_tell(self, event: Event) -> bool:
        """Whether all of the event is printed. Its title may come from any of its tellings."""
        tellings = (self.graph.tellings[one] for one in event.telling_ids)
        is_printed = all(self.may_print(one.turn_id, one.start, one.end) for one in tellings)
        return is_printed and not self.withheld.last_mark_in(event.title)

    def may_name(self, entity: Entity) -> bool:
        """Whether it is not marked, and tells or is mentioned in something that is printed."""
        links = self.graph.index(Links)
        mentions = (links.mention(entity.id, turn_id) for turn_id in links.turns(entity.id))
        first = self.graph.turns.get(turn_of(entity.id))
        if first and first.speaker and first.speaker == entity.proper_name and self._printed(first):
            return entity.id not in self._marked
        return entity.id not in self._marked and any(
            self.may_print(one.turn_id, one.start, one.end)
            or bool(entity.proper_name and entity.proper_name in self._printed(self.graph.turns[one.turn_id]))
            for one in mentions
        )

    def title(self, event: Event) -> str:
        """One word says too little ("Partimmo"), so then it is the event's first sentence."""
        told = self.graph.tellings[event.telling_ids[0]]
        turn, title = self.graph.turns[told.turn_id], event.title
        if title in self.titles:
            return title
        title = title.removeprefix(f"{turn.speaker}: ")
        if len(title.split()) == 1:
            start, end = sentences_around(turn.text, told.start, told.start + 1)
            title = turn.text[start:end].rstrip(". ") if self.may_print(turn.id, start, end) else title
        return tidy(title, self.language)

    def credited(self, said: str, turn_id: str) -> str:
        """A relative's words with their name, or "Dad died" would seem to be about the person's father."""
        turn = self.graph.turns[turn_id]
        teller = turn.speaker or self._teller(turn)
        return f"{said} —\N{NO-BREAK SPACE}{teller}" if turn.role == "companion" else said

    def credited_title(self, event: Event) -> str:
        title = shorten(self.title(event), LONGEST_LINE, placeholder="…")
        return title if event.title in self.titles else self.credited(title, turn_of(event.telling_ids[0]))

    def drafts(self) -> list[Draft]:
        return chapters(self.graph, self.pieces, chosen_arrangement(self.graph, self.pieces), self.language)

    def book(self, *, exact: bool = False, volume: int | None = None) -> Book:
        """The whole book, or one volume of it, counted from 1. A number past the end gives the last."""
        drafts = self.drafts()
        volume_of, count, size = {}, 1, 0
        for told in (told for draft in drafts for told in draft.stories):
            if size >= VOLUME_CHARACTERS:
                count, size = count + 1, 0
            volume_of[id(told)] = count
            size += sum(len(turn.text) for piece in told for turn in piece.turns)
        wanted = range(1, count + 1) if volume is None else [max(1, min(volume, count))]
        made = [
            Chapter(
                draft.id,
                draft.title,
                draft.years,
                len(draft.stories),
                [self._story(told, exact=exact) for told in draft.stories if volume_of[id(told)] in wanted],
            )
            for draft in drafts
        ]
        return Book(
            name=self.graph.patient_id,
            language=self.language,
            arrangement=chosen_arrangement(self.graph, self.pieces),
            chapters=made,
            milestones=self._milestones(),
            family=self._family() if count in wanted else None,
            held_back=self.held_back(),
            has_speech=any(piece.is_spoken for piece in self.pieces),
            exact=exact,
            volumes=count,
        )

    def held_back(self) -> list[HeldBack]:
        turns, found = self.graph.turns, []
        considered = {turn.id for piece in self._cut.all for turn in piece.turns} - self._gone
        for turn_id in considered.intersection(self.withheld.spans):
            pictures = len(self._photos.get(turn_id, ())) * self.withheld.hides_pictures(turn_id)
            for span in self.withheld.spans[turn_id]:
                said = turns[turn_id].text[span.start : span.end]
                found.append(HeldBack(passage_id(turn_id, span.start), span.reason, said, turn_id, pictures))
        for turn_id in considered.intersection(self._photos):
            if not self.withheld.hides_pictures(turn_id):
                named = (one for _, one in self._photos[turn_id] if self.withheld.hides_caption(one))
                found += [HeldBack(photo_id(one), "do_not_raise", one.caption, turn_id, 1) for one in named]
        for story in self._left_out:
            if kept := [one for one in story if one in turns]:
                said = "\n".join(turns[one].text for one in kept)
                pictures = sum(len(self._photos.get(one, ())) for one in kept)
                found.append(HeldBack(story_id(kept[0]), "left_out", said, kept[0], pictures))
        return sorted(found, key=lambda held: (held.reason == "chat", in_time(turns[held.turn_id])))

    @cached_property
    def _marked(self) -> set[str]:
        return set(marked_entities(self.graph))

    @cached_property
    def titles(self) -> set[str]:
        """The titles that someone typed."""
        return {
            (edit.name or "").strip() for edit in self.graph.corrections.values() if edit.kind == "rename"
        }

    @cached_property
    def names(self) -> dict[str, str]:
        """The names of people and places, by their lower case."""
        named = (one for one in self.graph.entities.values() if one.kind in ("person", "place"))
        return {one.proper_name.lower(): one.proper_name for one in named if one.proper_name}

    @cached_property
    def close_people(self) -> list[Entity]:
        return close_people(self.graph, self.may_name)

    @cached_property
    def likely_pairs(self) -> list[tuple[Entity, Entity]]:
        return list(likely_pairs(self.graph, self.close_people, self.may_name))

    def _printed(self, turn: Turn) -> str:
        return "" if turn.id in self._gone else self.withheld.printed(turn.id)

    def _story(self, told: Sequence[Piece], *, exact: bool) -> PrintedStory:
        first = told[0]
        turns = [turn for piece in told for turn in piece.answers if self._printed(turn)]
        voices = {self._teller(turn) for turn in turns}
        if first.is_spoken:
            said = list(self._dialogue(first, exact=exact))
        else:
            # The same words sent twice are printed once.
            texts = {self._printed(turn): turn for turn in turns}
            said = [(turn, [text]) for text, turn in texts.items()]
        paragraphs = [
            Paragraph(
                text, turn.role in first.askers, self._teller(turn) if len(voices) > 1 and not place else None
            )
            for turn, texts_said in said
            for place, text in enumerate(texts_said)
        ]
        photos = [
            one
            for turn in turns
            if not self.withheld.hides_pictures(turn.id)
            for one in self._photos.get(turn.id, ())
        ]
        event = _heading_event(first)
        return PrintedStory(
            ids=[story_id(turn.id) for turn in turns],
            event_id=event.id if event else None,
            time=_printed_time(event) if event and has_stated_date(self.graph, event) else "",
            title=self._typed_title(event) if event else "",
            paragraphs=paragraphs,
            told_by=voices.pop() if len(voices) == 1 else None,
            pictures=[
                Picture(one.turn_id, one.name, one.caption)
                for _, one in sorted(photos)
                if not self.withheld.hides_caption(one)
            ],
        )

    def _typed_title(self, event: Event) -> str:
        is_marked = event.do_not_raise or self.withheld.last_mark_in(event.summary)
        return event.summary if event.summary in self.titles and not is_marked else ""

    def _dialogue(self, piece: Piece, *, exact: bool) -> Iterator[tuple[Turn, list[str]]]:
        """Each speaker's run of turns, as paragraphs. A question is printed only with its answer."""
        kept: list[Turn] = []
        asked: list[Turn] = []
        for place, turn in enumerate(piece.turns):
            if turn.role in piece.askers:
                if self._printed(turn) and (exact or not is_aside(piece, place, self.language)):
                    asked.append(turn)
            elif not (text := self._printed(turn)):
                asked = []
            elif (
                exact or tidy(text[:80], turn.language or self.language) or (asked and "?" in asked[-1].text)
            ):
                kept, asked = [*kept, *asked, turn], []
        for _, run in groupby(kept, lambda turn: (turn.role, turn.speaker)):
            turns = list(run)
            lines, is_question = [self._printed(turn) for turn in turns], turns[0].role in piece.askers
            if not exact:
                language = turns[0].language or self.language
                text = as_written(lines, language, self.names, asks=is_question)
                lines = list(in_paragraphs(text or " ".join(lines)))
            yield turns[0], lines

    def _teller(self, turn: Turn) -> str | None:
        """A relative's or friend's name, and what they are to the person: "Kim, daughter"."""
        if turn.role != "companion":
            return None
        relationship = turn.relationship and term_for(turn.relationship, self.language)
        unnamed = words(self.language)["book"]["a_relative"]
        return ", ".join(filter(None, (turn.speaker, relationship))) or unnamed

    def _family(self) -> FamilyTree | None:
        mentioned = self.graph.index(Links).turns
        people = (one for one in self.graph.entities.values() if one.kind == "person" and mentioned(one.id))
        private = self._marked | {one.id for one in people if _is_distant(one) or not self.may_name(one)}
        # One man is not drawn as two partners, while it is open whether "Dad" is the husband.
        if any(one.owner_id == SELF and one.concept in SPOUSES for one in self.close_people):
            private |= {one.id for _, one in self.likely_pairs if one.concept in PARENTS}
        family = genogram(self.graph, datetime.now(UTC), self.language, plain=True, private=private)
        named = (
            replace(one, name=self.graph.patient_id) if one.id == SELF else one for one in family.members
        )
        family = replace(family, members=tuple(named))
        if len(family.members) < FEWEST_RELATIVES:
            return None
        svg = family.svg(legend=False, font="Libertinus Serif, Georgia, serif")
        width, height = map(float, next(re.finditer(r'viewBox="\S+ \S+ (\S+) (\S+)"', svg)).groups())
        return FamilyTree(svg, width, height, width > max(WIDEST_UPRIGHT, height), family.describe())

    def _milestones(self) -> list[Milestone]:
        events = [
            event
            for event in self.graph.events.values()
            if _rank(event) is not None
            and has_stated_date(self.graph, event)
            and is_firm(event.when)
            and self.may_tell(event)
        ]
        born = self.graph.profile.born
        if born:
            events = [
                event for event in events if event.event_type != "birth" or _year(event) > born.year + 1
            ]
        events.sort(key=lambda event: _rank(event) or 0)
        found = [Milestone(str(born.year), words(self.language)["book"]["born"])] if born else []
        found += [
            Milestone(str(_year(event)), self.credited_title(event))
            for event in sorted(events[: MILESTONES - len(found)], key=in_order)
        ]
        return sorted(found, key=lambda one: one.time) if len(found) >= FEWEST_MILESTONES else []


def _is_distant(one: Entity) -> bool:
    """Whether it is a nameless relative of a relative. "Sue's grandfather" may well be drawn already."""
    return not one.proper_name and one.owner_id not in (SELF, None) and one.concept not in PARENTS


def _rank(event: Event) -> int | None:
    """Its claim to be a milestone, from 0, the strongest. Any event that is not sad may fill the page."""
    if event.pinned:
        return 0
    if event.status != "happened":
        return None
    if event.event_type in MILESTONE_TYPES:
        return 1 + MILESTONE_TYPES.index(event.event_type)
    return 1 + len(MILESTONE_TYPES) if event.valence >= 0 else None


def _printed_time(event: Event) -> str:
    """An age spans two calendar years, which reads better as "about" one."""
    is_age = event.when is not None and event.when.source == "age"
    return f"~{_year(event)}" if is_age and is_firm(event.when) else time_label(event)


def _year(event: Event) -> int:
    return day_of(sum(bounds(event.when)) / 2).year


def _heading_event(piece: Piece) -> Event | None:
    """The event whose date and title head the piece. Speech, or a turn about several, has no heading."""
    return piece.events[0] if len(piece.events) == 1 and not piece.is_spoken else None
