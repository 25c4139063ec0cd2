"""Derive the graph from turns and corrections: one new turn at a time, or all of it after an edit."""

import logging
import traceback
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import zip_longest
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from graphcore.claims.entered import entered_claims, with_meaning
from graphcore.claims.settling import settled
from graphcore.claims.standing import ClaimIndex, topic_of
from graphcore.claims.states import states_affected, superseded
from graphcore.dialogue.intents import with_goodbye
from graphcore.errors import LifeweaveError
from graphcore.extract.anchors import anchors_involved, redated
from graphcore.extract.dreams_and_jokes import AdjacentParts
from graphcore.extract.entity_corrections import (
    MEANINGS,
    EntityCorrections,
    Mention,
    Mentions,
    after_earlier_mentions,
    bars_on_parted,
    before_forgetting,
    concerns_entities,
    corrected_otherwise,
)
from graphcore.extract.extractor import Extraction, extract
from graphcore.extract.referents import SPEAKER_OFFSET
from graphcore.extract.salience import EarlierTurns, earlier_turns
from graphcore.extract.tagger import tag
from graphcore.extract.tellings import find_tellings, story_tellings
from graphcore.language.parts import readable_parts
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.graph import Graph
from graphcore.model.ids import derived_id
from graphcore.model.parse import LANGUAGES, Language, LanguageSpan, Parse
from graphcore.model.personal import Entity, Relation, Unit
from graphcore.model.recall import Passage
from graphcore.model.revision import Lookups, Revision, lookup_codes
from graphcore.model.sessions import is_story
from graphcore.model.story import Telling
from graphcore.model.text import fold
from graphcore.model.truth import SOURCES_OF_FACT, Correction, Turn
from graphcore.pipeline.lead_up import LeadUp, ParseOf, lead_up, parser_of, tagger_context
from graphcore.pipeline.replay import Replay, Written, revisions
from graphcore.pipeline.rules_version import rules_version
from graphcore.search.passages import passage
from graphcore.settings import Settings
from graphcore.story.consolidate import consolidate
from graphcore.story.grow import grow
from graphcore.story.update import update_story
from graphcore.time.anchors import LONGEST_CHAIN

RULES = rules_version()
"""The version of the rules. It is taken at import, so it names the running code even if files change."""

THE_START = datetime(1800, 1, 1, tzinfo=UTC)
"""A time before any turn."""
READING_KINDS = {Turn, Passage, Unit, Entity, Relation, Telling, Revision, Lookups}
"""The turns and what reading them gives, but for claims: some of those are a clinician's."""

log = logging.getLogger(__name__)


class Edit(NamedTuple):
    """A change to what a graph is derived from."""

    corrections: Sequence[Correction] = ()
    """New ones, and replacements of stored ones."""
    without: Set[str] = frozenset()
    """The ids of the turns and corrections that go."""


NO_EDIT = Edit()


class TurnResult(NamedTuple):
    """What reading one turn gave."""

    parts: list[tuple[Parse, Extraction]]
    """A turn that changes language is read a part at a time."""
    written: list[Written]
    tellings: list[Telling]

    @property
    def ties(self) -> tuple[str, ...]:
        """See `EntityLinker.ties`."""
        return tuple(one for _, extraction in self.parts for one in extraction.ties)


def grow_story(graph: Graph, turn: Turn, read: TurnResult, settings: Settings) -> None:
    """Add a turn's tellings to the events and topics as they stand. The result is provisional."""
    with _contained(turn, settings):
        redated = [one for one in read.written if isinstance(one, Relation) and one.turn_id != turn.id]
        if read.tellings or redated:
            graph.put(grow(graph, read.tellings, settings.story, redated))


def settle_claims(graph: Graph, turn: Turn, settings: Settings) -> None:
    """Store what now holds in the fields that a turn made claims about, and which states it has ended."""
    with _contained(turn, settings):
        claims = (graph.claims[one] for one in graph.index(ClaimIndex).by_turn.get(turn.id, ()))
        graph.put(changed := list(settled(graph, set(map(topic_of, claims)))))
        states = states_affected(graph, graph.index(ByTurn).relations(turn.id), changed)
        graph.put(list(superseded(graph, states)))


def derive_all(stored: Graph, edit: Edit, parse_of: ParseOf, settings: Settings) -> Graph:
    """Return the graph that reading and consolidating everything would give once the edit is made.

    What the edit cannot affect is taken over from the `stored` graph.
    """
    corrections = {**stored.corrections, **{one.id: one for one in edit.corrections}}
    source = stored
    if orphans := [
        one for one in corrections.values() if concerns_entities(one) and edit.without & {*one.quotes}
    ]:
        # The turns that name these entities are read first, to find the mentions that will stand for them.
        ids = {one for correction in orphans for one in correction.targets}
        ids |= set(map(EntityCorrections.of(stored).kept, ids))
        source, mentions = _read_again(
            stored, NO_EDIT, corrections, stored.profile.ties, parse_of, settings, ids
        )
        corrections |= {
            one.id: one for one in before_forgetting(corrections.values(), mentions, edit.without)
        }
    graph, mentions = _read_and_join(source, edit, corrections, parse_of, settings)
    if moved := after_earlier_mentions(graph, mentions):
        corrections |= {one.id: one for one in moved}
        graph, _ = _read_and_join(graph, edit, corrections, parse_of, settings)
    graph.put(bars_on_parted(stored.profile.ties, graph))
    graph.put(list(entered_claims(graph)))
    graph.put(list(settled(graph, list(graph.index(ClaimIndex).by_topic))))
    graph.put(list(superseded(graph, graph.relations.values())))
    if stale_from(stored):
        graph.put(consolidate(graph, settings.story, settings.language.device))
    else:
        graph.put(update_story(stored, graph, settings.story, settings.language.device))
    return graph


def stale_from(graph: Graph) -> datetime | None:
    """The time from which the graph's turns must all be read again, if any must."""
    return graph.profile.stale_from if graph.profile.derived_with == RULES else THE_START


def _read_and_join(
    stored: Graph, edit: Edit, corrections: Mapping[str, Correction], parse_of: ParseOf, settings: Settings
) -> tuple[Graph, Mentions]:
    """Like `_read_again`, with the people whom a turn shows to be one joined from their first mentions on.

    A tie can be seen only while the two are apart. So the turns about them are read first with no ties, and
    then with those that were found. No tie outlives the words that made it.
    """
    is_corrected = corrected_otherwise(stored, Graph(stored.profile, corrections.values()))
    may_differ = is_corrected or stale_from(stored) or edit.without or _ties_found(stored)
    kept = () if may_differ else stored.profile.ties
    graph, mentions = _read_again(stored, edit, corrections, kept, parse_of, settings)
    if ties := _ties_found(graph):
        graph, joined = _read_again(graph, edit, corrections, ties, parse_of, settings)
        mentions = {**mentions, **joined}
    return graph, mentions


def _ties_found(graph: Graph) -> tuple[str, ...]:
    turns = (graph.turns[one.id] for one in graph.lookups.values() if one.ties)
    return tuple(one for turn in sorted(turns, key=in_time) for one in graph.lookups[turn.id].ties)


def _read_again(
    stored: Graph,
    edit: Edit,
    corrections: Mapping[str, Correction],
    ties: tuple[str, ...],
    parse_of: ParseOf,
    settings: Settings,
    entity_ids: Collection[str] = (),
) -> tuple[Graph, Mentions]:
    """Return a graph with no story yet, and the mentions in the turns that had to be read again.

    The turns that look up one of `entity_ids` are read again in any case.
    """
    graph = Graph(replace(stored.profile, derived_with=RULES, provisional=False, stale_from=None, ties=ties))
    graph.put([replace(graph.profile, stories_mended=True)])
    graph.put([flag for flag in stored.flags.values() if flag.turn_id not in edit.without])
    graph.put([one for one in corrections.values() if edit.without.isdisjoint((one.id, *one.quotes))])
    graph.put([*stored.marks.values(), *stored.entries])
    changed_keys, since = {*entity_ids, *corrected_otherwise(stored, graph)}, stale_from(stored)
    if not (since or changed_keys or edit.without & stored.turns.keys()):
        graph.put([record for record in stored if type(record) in READING_KINDS])
        graph.put([claim for claim in stored.claims.values() if claim.turn_id])
        return graph, {}

    mentions: dict[str, Mention] = {}
    needs_mentions = any(map(concerns_entities, corrections.values()))

    def read(turn: Turn) -> list[Written]:
        if turn.id in edit.without:
            return []
        parse = parse_of(turn.id)
        graph.put([with_languages(turn, parse.language, parse.spans) if parse else turn])
        result = read_turn(graph, turn, parse_of, settings)
        if parse is None:
            graph.put([replace(graph.profile, derived_with="")])
        for part, extraction in result.parts if needs_mentions else ():
            mentions.update(_mentions(turn, part, extraction))
        return result.written

    turns = sorted(stored.turns.values(), key=in_time)
    first_stale = bisect_left(turns, since, key=attrgetter("said_at")) if since else len(turns)
    if first_stale:
        replay = Replay(stored, graph, changed_keys, settings.extract)
        for turn in turns[:first_stale]:
            if turn.id in edit.without or replay.is_affected(turn):
                replay.flush()
                replay.compare(turn, read(turn))
            else:
                replay.reuse(turn)
        replay.finish()
    for turn in turns[first_stale:]:
        read(turn)
    return graph, mentions


def _mentions(turn: Turn, parse: Parse, extraction: Extraction) -> Mentions:
    """The nouns and names in one part of a turn that each mean one entity."""
    words = [(parse.words[index], ids) for index, ids in sorted(extraction.mentions.items()) if len(ids) == 1]
    named = [(word.start, fold(word.text), ids[0]) for word, ids in words if word.upos in ("NOUN", "PROPN")]
    if turn.role == "companion":
        named.insert(0, (SPEAKER_OFFSET, fold(turn.speaker or ""), extraction.speaker_id))
    return {
        derived_id("entity", turn.id, offset): Mention(entity_id, word) for offset, word, entity_id in named
    }


def with_languages(turn: Turn, language: Language, spans: Sequence[LanguageSpan]) -> Turn:
    """The turn, marked with the `language` and `spans` of its parse."""
    unread = [span.language for span in spans if span.language not in LANGUAGES]
    all_unread = bool(spans) and len(unread) == len(spans)
    return replace(
        turn, language=None if all_unread else language, unread_languages=tuple(dict.fromkeys(unread))
    )


def read_turn(graph: Graph, turn: Turn, parse_of: ParseOf, settings: Settings) -> TurnResult:
    """Put in the graph all that one of its turns gives, except events and topics."""
    parse = parse_of(turn.id)
    result = TurnResult([], [], [])
    if parse is None:
        return result
    indexed = Passage(turn.id, (), parse.vector)
    with _contained(turn, settings):
        indexed = passage(turn, parse)
    graph.put([indexed])
    with _contained(turn, settings):
        parts = readable_parts(parse) if turn.role in SOURCES_OF_FACT else []
        earlier = earlier_turns(graph, turn, settings.extract) if parts else EarlierTurns([], [])
        context, in_dream = tagger_context(turn, earlier.exchange, parse_of), False
        for part, following in zip_longest(parts, parts[1:]):
            opens_turn = part.words[:1] == parse.words[:1]
            before = (
                lead_up(graph, turn, part, earlier.exchange, parse_of, settings) if opens_turn else LeadUp()
            )
            extraction = extract(
                graph,
                turn,
                part,
                partial(tag, before=context),
                before.question,
                settings.extract,
                AdjacentParts(in_dream, following),
                before.run_on,
                parser_of(settings),
                earlier,
            )
            in_dream = extraction.ends_in_dream
            graph.put(with_goodbye(extraction.units, turn.text, part.language))
            result.written.extend(_put_extraction(graph, turn, extraction))
            meanings = graph.index(EntityCorrections).meanings
            graph.put([with_meaning(one, turn.text, meanings, part.language) for one in extraction.claims])
            result.parts.append((part, extraction))
            if not is_story(turn):
                found = find_tellings(graph, turn, part, extraction, earlier.exchange, settings.extract)
                ranked = [replace(one, rank=rank) for rank, one in enumerate(found, len(result.tellings))]
                graph.put(ranked)
                result.tellings.extend(ranked)
        if turn.role in SOURCES_OF_FACT:
            keys = [key for _, extraction in result.parts for key in extraction.lookups]
            keys += [key for record in result.written for key in (record.id, *anchors_involved(record))]
            keys += [MEANINGS for _, extraction in result.parts if extraction.claims]
            graph.put([Lookups(turn.id, tuple(sorted(lookup_codes(keys))), result.ties)])
    if is_story(turn):
        # It is an event even if it is in a fourth language, or if a rule failed on it.
        main = max(result.parts, key=lambda one: len(one[0].words), default=(parse, Extraction()))
        with _contained(turn, settings):
            result.tellings.extend(story_tellings(graph, turn, *main, settings.extract))
            graph.put(result.tellings)
    return result


def _put_extraction(graph: Graph, turn: Turn, extraction: Extraction) -> list[Written]:
    """Put its entities and relations, date the relations that count from them, and return them all."""
    changed: Sequence[Written] = [*extraction.entities, *extraction.relations, *extraction.revised]
    written: list[Written] = []
    for _ in range(LONGEST_CHAIN):
        graph.put([*changed, *revisions(graph, turn, changed)])
        written += changed
        if not (changed := redated(graph, changed)):
            break
    extraction.relations[:] = [graph.relations[relation.id] for relation in extraction.relations]
    return written


@contextmanager
def _contained(turn: Turn, settings: Settings) -> Iterator[None]:
    """Log a rule's fault on one turn, so that the turn is not lost and the others are still read."""
    try:
        yield
    except Exception as error:
        if settings.strict or isinstance(error, LifeweaveError):
            raise
        # The error's own text could quote the patient.
        place = traceback.extract_tb(error.__traceback__)[-1]
        fault = f"{type(error).__name__} in {place.name}, line {place.lineno}"
        log.error("Turn %r is stored and searchable, but was not fully read: %s", turn.id, fault)
