"""Places the pieces in chapters, by stage of life, by theme or as told, and puts the chapters in order."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf
from statistics import median

from graphcore.book.choices import arrangements
from graphcore.book.pieces import Piece
from graphcore.book.records import Arrangement
from graphcore.book.speech import sentence_bounds
from graphcore.clinic.translations import words
from graphcore.extract.event_types import EVENT_TYPES
from graphcore.extract.lexicon.vocabulary import story_words
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF, turn_of
from graphcore.model.parse import Language
from graphcore.model.sessions import is_story, session_of
from graphcore.model.story import Event
from graphcore.model.time import OWN_BIRTH
from graphcore.time.years import bounds, period, year_of

STAGES = {"before": -inf, "childhood": -1, "youth": 13, "young": 20, "middle": 35, "later": 60}
"""The age at which each stage begins. A year alone may date a birth a little before itself."""
MORE = "chapter:more"
"""The chapter of what has no place in the life."""
MANY_STORIES = 15
UNKNOWN_AGE = 35


@dataclass
class Draft:
    """A chapter whose stories are not yet worded. The pieces of each inner list tell of one event."""

    id: str
    title: str
    stories: list[list[Piece]] = field(default_factory=list)
    years: str = ""


def told_birth(graph: Graph) -> float | None:
    """The year of the patient's birth, if it was given or said."""
    if graph.profile.born:
        return year_of(graph.profile.born)
    first, last = bounds(graph.entities[SELF].born if SELF in graph.entities else None)
    return (first + last) / 2 if last - first < inf else None


def stage_at(age: float) -> str:
    return next(stage for stage, first in reversed(STAGES.items()) if age >= first)


def has_stated_date(graph: Graph, event: Event) -> bool:
    """Whether its date is sure enough to print: it was typed, said outright, or given as an age.

    One that is counted from another event may be far out, and an age beside a name may be that person's.
    """
    when = event.when
    if when is None or event.dated not in ("told", "derived"):
        return False
    if when.source != "age" or when.anchor != OWN_BIRTH:
        return when.source in ("said", "corrected", "age")
    names = [one.proper_name for one in graph.entities.values() if one.kind == "person" and one.proper_name]
    texts = (graph.turns[graph.tellings[one].turn_id].text for one in event.telling_ids)
    said = [text[start:end] for text in texts for start, end in sentence_bounds(text)]
    return not any(when.words in sentence and name in sentence for sentence in said for name in names)


def chosen_arrangement(graph: Graph, pieces: Sequence[Piece]) -> Arrangement:
    """The one that was chosen last. Until then, guessed themes are the last resort."""
    for arrangement, _ in arrangements(graph):
        return arrangement
    if any(topic.named for topic in graph.topics.values()):
        return "theme" if told_birth(graph) is None else "mixed"
    sizes = Counter[bool]()
    for piece in pieces:
        sizes[piece.is_spoken] += sum(len(turn.text) for turn in piece.answers)
    if sizes[True] > sizes[False]:
        return "told"
    return "theme" if told_birth(graph) is None else "stage"


def chapters(
    graph: Graph, pieces: Sequence[Piece], arrangement: Arrangement, language: Language
) -> list[Draft]:
    """The chapters that have any of these pieces, in the order chosen."""
    texts = words(language)["chapters"]
    if arrangement == "told":
        drafts = _as_told(graph, pieces, texts)
    elif arrangement in ("stage", "mixed"):
        born = told_birth(graph) or _guessed_birth(graph)

        def stage(event: Event) -> tuple[str, str]:
            if arrangement == "mixed" and graph.topics[event.topic_id].named:
                return _theme(graph, event, language)
            if (
                event.dated == "unknown"
                and told_birth(graph)
                and is_story(graph.turns[turn_of(event.telling_ids[0])])
            ):
                return MORE, texts["more"]
            age = event.position - born
            # Only a date puts a story before the birth.
            name = stage_at(age if age >= 0 or has_stated_date(graph, event) else 0)
            return f"chapter:{name}", texts[name]

        drafts = _placed(pieces, stage, texts["more"])
        starts = {f"chapter:{name}": born + age for name, age in STAGES.items()}
        drafts.sort(key=lambda draft: (draft.id == MORE, starts.get(draft.id) or _middle(draft)))
        for draft in drafts if told_birth(graph) else ():
            draft.years = _years_of_stage(draft.id.partition(":")[2], born)
    else:
        drafts = _placed(pieces, lambda event: _theme(graph, event, language), texts["more"])
        if len(pieces) >= MANY_STORIES:
            drafts = _without_lone_stories(graph, drafts, texts["more"])
        drafts.sort(key=lambda draft: (draft.id == MORE, not _has_birth(draft), _middle(draft)))
    chosen = next((order for kind, order in arrangements(graph) if kind == arrangement and order), [])
    return _in_chosen_order(drafts, chosen)


def _years_of_stage(stage: str, born: float) -> str:
    """Empty for the years before the birth and for the last stage, which have an open end."""
    for (name, first), (_, following) in pairwise(STAGES.items()):
        if name == stage and first > -inf:
            return period(int(born + max(0, first)), int(born + following))
    return ""


def _as_told(graph: Graph, pieces: Sequence[Piece], texts: dict[str, str]) -> list[Draft]:
    """A chapter for each interview, and one for all that was written."""
    drafts: dict[str, Draft] = {}
    for piece in pieces:
        first = piece.turns[0]
        if piece.is_spoken:
            key = session_of(graph, first)
            new = Draft(
                f"chapter:{first.id}:0", texts["conversation"], years=str(graph.local_day(first.said_at))
            )
        else:
            key, new = "", Draft("chapter:stories", texts["stories"])
        drafts.setdefault(key, new).stories.append([piece])
    return list(drafts.values())


def _placed(
    pieces: Sequence[Piece], chapter_of: Callable[[Event], tuple[str, str]], more: str
) -> list[Draft]:
    """Within a chapter, the written stories come in order of time, and then speech in the order spoken."""
    drafts: dict[str, Draft] = {}
    of_event: dict[str, list[Piece]] = {}
    chapter, session = (MORE, more), None
    for piece in pieces:
        if piece.events:
            # Most of a stretch's events decide, and a tie goes to the longest.
            deciding = piece.events if piece.is_spoken else piece.events[:1]
            chapter = Counter(map(chapter_of, deciding)).most_common(1)[0][0]
        elif not (piece.is_spoken and session == piece.turns[0].session):
            chapter = (MORE, more)
        session = piece.turns[0].session if piece.is_spoken else None
        story = of_event.setdefault(piece.events[0].id, []) if piece.events and not piece.is_spoken else []
        if not story:
            drafts.setdefault(chapter[0], Draft(*chapter)).stories.append(story)
        story.append(piece)
    for draft in drafts.values():
        draft.stories.sort(key=_place_in_chapter)
    return list(drafts.values())


def _theme(graph: Graph, event: Event, language: Language) -> tuple[str, str]:
    """A theme that someone named, or else the topic's theme of life.

    A topic's automatic name is not used, because it may come from words that are held back.
    """
    topic = graph.topics[event.topic_id]
    if topic.named:
        return f"chapter:{topic.id.partition(':')[2]}", topic.name
    if not topic.theme:
        return MORE, words(language)["chapters"]["more"]
    return f"chapter:{topic.theme}", story_words(language).themes[topic.theme].name


def _without_lone_stories(graph: Graph, drafts: list[Draft], more: str) -> list[Draft]:
    """One story makes a thin chapter, and its theme is often a wrong guess, unless someone named it."""
    named = {topic.name for topic in graph.topics.values() if topic.named}
    kept = [one for one in drafts if one.id != MORE and (len(one.stories) > 1 or one.title in named)]
    ids = {one.id for one in kept}
    rest = [told for one in drafts if one.id not in ids for told in one.stories]
    return [*kept, Draft(MORE, more, sorted(rest, key=_place_in_chapter))] if rest else kept


def _place_in_chapter(told: list[Piece]) -> float:
    return told[0].events[0].position if told[0].events and not told[0].is_spoken else inf


def _has_birth(draft: Draft) -> bool:
    return any(told[0].events[0].event_type == "birth" for told in draft.stories[:1] if told[0].events)


def _middle(draft: Draft) -> float:
    return median([told[0].events[0].position for told in draft.stories if told[0].events] or [inf])


def _guessed_birth(graph: Graph) -> float:
    """Counted back from each event by the age at which such things usually happen."""
    events = graph.events.values()
    usual = [(event, ages) for event in events if (ages := EVENT_TYPES[event.event_type].ages)]
    guesses = [event.position - sum(ages) / 2 for event, ages in usual]
    return median(guesses or [event.position - UNKNOWN_AGE for event in events] or [0])


def _in_chosen_order(drafts: list[Draft], chosen: Sequence[str]) -> list[Draft]:
    """A chapter that has come since the order was chosen follows the one that it would follow by default."""
    places, place = {}, -1
    for draft in drafts:
        place = chosen.index(draft.id) if draft.id in chosen else place
        places[draft.id] = (place, draft.id not in chosen)
    return sorted(drafts, key=lambda draft: places[draft.id])
