"""Forget turns, with whatever repeats their words, and keep the corrections that other turns still need."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from itertools import pairwise

from msgspec.structs import replace

from graphcore.clinical.amounts import asked_for_amount
from graphcore.clinical.homework import Exchange, agreed_tasks, exchange_of
from graphcore.clinical.measure_words import numbers
from graphcore.clinical.note_quotes import notes_quoting
from graphcore.clinical.outcomes import inquiry
from graphcore.clinical.phrases import Stretch
from graphcore.extract.entity_corrections import retargeted
from graphcore.extract.event_types import event_words
from graphcore.extract.lexicon.vocabulary import rarities
from graphcore.language.conjugation import readings
from graphcore.language.morphology import known_lemma
from graphcore.model.by_turn import in_time
from graphcore.model.claims import Claim
from graphcore.model.entries import AlertCause, Note
from graphcore.model.forgotten import DISTINCTIVE_WORDS, Forgotten, mark_of, mark_of_id, plain_words
from graphcore.model.graph import Graph
from graphcore.model.ids import turn_of
from graphcore.model.parse import Language, Parse, Word
from graphcore.model.personal import Relation
from graphcore.model.sessions import can_answer
from graphcore.model.story import StoryBasis
from graphcore.model.text import fold
from graphcore.model.truth import (
    BOOK_KINDS,
    CHOICES,
    SCREENED_ROLES,
    SOURCES_OF_FACT,
    VERDICT_KINDS,
    Correction,
    Turn,
)
from graphcore.pipeline.derive import Edit, read_turn, stale_from
from graphcore.pipeline.draft import Draft
from graphcore.pipeline.flagging import without_forgotten_questions
from graphcore.pipeline.lead_up import REACH
from graphcore.pipeline.notebook import raise_alerts
from graphcore.pipeline.rederive import derive_again
from graphcore.safety.answers import match_answer
from graphcore.settings import Settings
from graphcore.story.basis import stored_basis, unpacked
from graphcore.story.consolidate import consolidate
from graphcore.story.corrections import is_topic_id, story_corrections
from graphcore.story.handover import corrections_after_regrouping, hand_over
from graphcore.story.mending import has_old_stories


def forget(
    draft: Draft,
    turn_ids: Collection[str],
    settings: Settings,
    *,
    cause: AlertCause | None = None,
    leaves_marks: bool = True,
) -> list[Note]:
    """Remove the turns, the replies that quote them and all that was derived from them.

    Ids that are gone already are ignored. A mark is left for each turn, so that an import does not bring it
    back, unless `leaves_marks` is false, as for turns that a corrected file replaces.
    With a `cause`, the notes that quote the turns get an alert, and are returned.
    """
    if not (gone := draft.graph.turns.keys() & turn_ids):
        return []
    if has_old_stories(draft.graph):  # Their wrong themes would otherwise be preserved below.
        derive_again(draft, {}, settings)
    graph = draft.graph
    turns = sorted(graph.turns.values(), key=in_time)
    gone |= bot_turns_repeating(turns, gone, draft.parses(turns))
    count = 0
    while count < len(gone):
        count = len(gone)
        gone.update(turn.id for turn in turns if not gone.isdisjoint(turn.quotes))
    quoting = notes_quoting(graph, gone) if cause else []
    if cause:
        raise_alerts(draft, (note.id for note in quoting), cause)
    draft.put(list(_false_answers(draft, turns, gone, settings)))
    lost_names = names_repeating(graph, gone, draft.parses(turns))
    repeating = {edit.id for edit in graph.corrections.values() if lost_names & _typed(edit)}
    if leaves_marks:
        draft.put(list(marks_of(graph, gone | repeating)))
    handed, dropped = _hand_over_corrections(draft, gone, lost_names, repeating, settings)
    handed += verdicts_that_stay(graph, gone)
    draft.forgotten |= gone & graph.turns.keys()
    derive_again(draft, {}, settings, Edit(handed, gone | dropped))
    draft.put(list(_without_gone_events(draft.graph, gone)))
    if mended := corrections_after_regrouping(graph, draft.graph, lost_names):
        derive_again(draft, {}, settings, Edit(mended))
    draft.put(without_forgotten_questions(draft.graph))
    draft.put([replace(edit, before=()) for edit in draft.graph.corrections.values() if edit.before])
    return quoting


def _without_gone_events(graph: Graph, gone: set[str]) -> Iterator[Correction]:
    """The names of themes, without the ids of the forgotten turns that they held."""
    for edit in graph.corrections.values():
        left = tuple(one for one in edit.events if turn_of(one) not in gone)
        if left != edit.events:
            # With no events it would name whatever its topic holds, so its own id stands for none.
            yield replace(edit, events=left or (edit.id,))


def verdicts_that_stay(graph: Graph, gone: set[str]) -> Iterator[Correction]:
    """A line that was told in several turns stays confirmed or rejected while one of them is left.

    The book's other chapters keep their order in the same way, and its other passages their choices.
    """
    for edit in graph.corrections.values():
        left = [target for target in edit.targets if turn_of(target) not in gone]
        if edit.kind in (*VERDICT_KINDS, *BOOK_KINDS) and 0 < len(left) < len(edit.targets):
            yield retargeted(edit, left)


def marks_of(graph: Graph, gone: set[str]) -> Iterator[Forgotten]:
    """The marks of the turns and corrections that go."""
    turns = [turn for turn in graph.turns.values() if turn.id in gone]
    sessions = {turn.session for turn in turns}
    words_left: Counter[str | None] = Counter()
    for turn in graph.turns.values():
        if turn.session in sessions and turn.id not in gone:
            words_left[turn.session] += len(plain_words(turn.text)) if turn.role in SCREENED_ROLES else 0
    for turn in turns:
        check_words = words_left[turn.session] < DISTINCTIVE_WORDS
        yield mark_of(turn, check_words=check_words, with_session=turn.session not in words_left)
    for correction in graph.corrections.values():
        if correction.id in gone and correction.made_at:
            yield mark_of_id(correction.id, correction.made_at)


def _false_answers(draft: Draft, turns: list[Turn], gone: set[str], settings: Settings) -> Iterator[Turn]:
    """Mark the turns after a gap, if words would otherwise come to answer or to finish those before it."""
    places = [place for place, turn in enumerate(turns) if turn.id not in gone]
    left = [turns[place] for place in places]
    for number, (earlier, later) in enumerate(pairwise(places), 1):
        before, after = left[max(0, number - REACH) : number], left[number : number + REACH]
        if (
            later > earlier + 1
            and can_answer(before[-1], after[0])
            and _answers(draft, before, after, settings)
        ):
            yield replace(after[0], follows_gap=True)


def _answers(draft: Draft, before: list[Turn], after: list[Turn], settings: Settings) -> bool:
    question, turn = before[-1], after[0]
    is_reply = question.role not in SOURCES_OF_FACT and turn.role in SOURCES_OF_FACT
    if is_reply and match_answer(question.text, turn.text):
        return True
    talk = exchange_of(question, turn)
    if talk and (agreed_tasks(talk) or inquiry(draft.graph, talk) or _may_give_amount(talk)):
        return True
    exchange = Graph(draft.graph.profile, [*before, *after])
    for turn in after:
        read_turn(exchange, turn, draft.parse, settings)
    earlier = {turn.id for turn in before}
    told: list[Relation | Claim] = [*exchange.relations.values(), *exchange.claims.values()]
    return any(one.lead_in and one.lead_in.turn_id in earlier for one in told)


def _may_give_amount(talk: Exchange) -> bool:
    told = numbers(Stretch(talk.answer.text), talk.language)
    return any(not one.is_article for one in told) and bool(asked_for_amount(talk.asked, talk.language))


def _hand_over_corrections(
    draft: Draft, gone: set[str], lost_names: set[str], repeating: set[str], settings: Settings
) -> tuple[list[Correction], set[str]]:
    """Return the story's corrections as the other turns still need them, and the ids of those that go.

    `repeating` holds the ids of the corrections that bear one of the `lost_names`. The corrections of
    entities are handed over later, as the turns are read again.
    """
    graph = draft.graph
    for bar in [edit for edit in graph.corrections.values() if edit.kind == "do_not_raise"]:
        # A subject stays barred when the turn that asked for that is forgotten: a mark holds no words.
        asked_in = gone.intersection(bar.quotes).difference(map(turn_of, bar.targets))
        if asked_in:
            draft.put([replace(bar, quotes=tuple(one for one in bar.quotes if one not in asked_in))])
    of_story = story_corrections(graph)
    if all(gone.isdisjoint(edit.quotes) and edit.id not in repeating for edit in of_story):
        return [], repeating
    if stale_from(graph) or not (basis := stored_basis(graph)):
        story = consolidate(graph, settings.story, settings.language.device)
        basis = next((record for record in story if isinstance(record, StoryBasis)), None)
    needed = hand_over(graph, unpacked(basis), gone, lost_names) if basis else []
    return needed, repeating.union(edit.id for edit in of_story).difference(edit.id for edit in needed)


SHORTEST_WORD = 3
EVERYDAY_RARITY = 0.55
"""The rarity of a word that is said about 250 times in a million words."""

_WORD = re.compile(rf"[^\W_]{{{SHORTEST_WORD},}}")
_CONTENT = ("NOUN", "ADJ", "VERB", "X")


def bot_turns_repeating(turns: Sequence[Turn], gone: Set[str], parses: Mapping[str, Parse]) -> set[str]:
    """Find the turns of other bots that repeat a word which only the forgotten turns had used.

    Our own agent's replies record what they quote, but another bot's do not. The word must be a name or an
    unknown word, or in a direct response any noun. `turns` are in order of time.
    """
    if not any(map(_is_another_bots, turns)):
        return set()
    found: set[str] = set()
    rare: set[str] = set()
    just_said: set[str] = set()
    brought_up: set[str] = set()
    for turn in turns:
        if turn.id in gone:
            parse = parses.get(turn.id)
            rare |= _rare_words(parse) if parse else _words(turn.text)
            if turn.role != "agent":
                just_said = _nouns(parse) if parse else set()
        elif not turn.quotes:
            words = _words(turn.text)
            if turn.role != "agent":
                just_said = set()
            elif (words & rare | words & just_said) - brought_up:
                found.add(turn.id)
                continue
            brought_up |= words
    return found


def names_repeating(graph: Graph, gone: Set[str], parses: Mapping[str, Parse]) -> set[str]:
    """Find the names in corrections that repeat a word which only the forgotten turns had used.

    A single everyday word, such as "school" or "wedding", is taken for the clinician's own.
    """
    names = {name for edit in graph.corrections.values() for name in _typed(edit)}
    in_names = _words(" ".join(names))
    if not in_names:
        return set()
    only_forgotten = in_names.difference(
        *(_words(one.text) for one in graph.turns.values() if one.id not in gone)
    )
    telling: set[str] = set()
    everyday: set[str] = set()
    for turn in sorted((graph.turns[turn_id] for turn_id in gone), key=in_time):
        if not (repeated := _words(turn.text) & only_forgotten):
            continue
        if (parse := parses.get(turn.id)) is None:
            telling |= repeated
            continue
        for word in parse.words:
            if word.upos in (*_CONTENT, "PROPN", "NUM"):
                (everyday if _is_everyday(word, parse.language) else telling).update(
                    _words(word.text) & repeated
                )
    return {name for name in names if _words(name) & telling or len(_words(name) & everyday) > 1}


def _typed(edit: Correction) -> set[str]:
    typed = () if edit.kind in ("progress", *CHOICES) else (edit.name, edit.word)
    return {text.strip() for text in typed if text and not is_topic_id(text)}


def _is_everyday(word: Word, language: Language) -> bool:
    if word.upos in ("PROPN", "NUM"):
        return False
    themes = _words(" ".join(event_words(language).themes.values()))
    return fold(word.text) in themes or rarities(language)[fold(word.lemma)] <= EVERYDAY_RARITY


def _is_another_bots(turn: Turn) -> bool:
    return turn.role == "agent" and not turn.quotes


def _words(text: str) -> set[str]:
    return set(_WORD.findall(fold(text)))


def _nouns(parse: Parse) -> set[str]:
    return _words(" ".join(word.text for word in parse.words if word.upos == "NOUN"))


def _rare_words(parse: Parse) -> set[str]:
    return _words(" ".join(word.text for word in parse.words if _is_rare(word, parse.language)))


def _is_rare(word: Word, language: Language) -> bool:
    if word.upos not in _CONTENT:
        return word.upos == "PROPN"
    form = word.text.lower()
    return not (
        readings(form, language) or any(known_lemma(form, upos, language) for upos in ("NOUN", "ADJ"))
    )
