"""Values for the slots of templates: what to call someone, a quotation, and the day it was said."""

import re
import textwrap
from collections.abc import Iterator
from datetime import date

from graphcore.dialogue.intents import dialogue_data, fold_keeping_offsets
from graphcore.dialogue.state import DialogueState, SourcedText
from graphcore.dialogue.understanding import Message
from graphcore.extract.lexicon.people import people, term_for
from graphcore.extract.lexicon.table import key
from graphcore.model.by_turn import in_time
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity
from graphcore.model.truth import Turn
from graphcore.search.discretion import may_quote
from graphcore.search.lookups import Links

WEEK, FORTNIGHT, TWO_MONTHS = 7, 14, 60
NAMING_TURNS = 6
"""A name is looked for in this many of the first, and of the last, turns about its bearer."""

_SENTENCE_END = re.compile(r"[.!?]\s|\n")


def name_for(state: DialogueState, entity: Entity | None) -> SourcedText | None:
    """What to call an entity: its name, or else "your sister". None if there is no safe word.

    The patient must have used the word, in this turn or in one that may be quoted.
    """
    if entity is None or entity.plural:
        return None
    name = entity.proper_name or ""
    choices: list[tuple[str, str | None]] = [(name, name.title() if name.islower() else name)] if name else []
    if entity.owner_id == SELF:
        choices += [(alias, _with_possessive(state, entity, alias)) for alias in entity.aliases]
    for word, text in choices:
        pattern = re.compile(rf"\b{re.escape(fold_keeping_offsets(word))}\b")
        if text and (source := next(_turns_with_word(state, entity, pattern), None)):
            return SourcedText(text, source.id)
    return None


def _turns_with_word(state: DialogueState, entity: Entity, pattern: re.Pattern[str]) -> Iterator[Turn]:
    """The turns that contain the word: the one being answered first, then those that may be quoted."""
    if pattern.search(state.matcher.folded):
        yield state.turn
    graph = state.graph
    about = sorted((graph.turns[one] for one in graph.index(Links).turns(entity.id)), key=in_time)
    for turn in about[-NAMING_TURNS:] + about[:NAMING_TURNS]:
        if pattern.search(fold_keeping_offsets(turn.text)) and may_quote(graph, turn.id):
            yield turn


def quote_telling(state: DialogueState, message: Message) -> SourcedText:
    """Quote the message's telling. A long one is cut to the sentences from its main relation on.

    A fear or a dream keeps its beginning, which is what shows that it did not happen.
    """
    text = message.turn.text
    start, end = (message.telling.start, message.telling.end) if message.telling else (0, len(text))
    if (
        end - start > state.settings.quote_characters
        and message.main_relation
        and message.main_relation.status == "happened"
    ):
        start = max(
            (m.end() for m in _SENTENCE_END.finditer(text, start, message.main_relation.start)),
            default=start,
        )
        ends = [
            match.start() + 1 for match in _SENTENCE_END.finditer(text, message.main_relation.end, end)
        ] + [end]
        end = max((one for one in ends if one - start <= state.settings.quote_characters), default=end)
    return quotation(state, message.turn, start, end)


def quotation(state: DialogueState, turn: Turn, start: int = 0, end: int | None = None) -> SourcedText:
    """Part of a turn in the language's quotation marks, shortened if it is long."""
    words = textwrap.shorten(turn.text[start:end], state.settings.quote_characters, placeholder="…")
    return SourcedText(dialogue_data(state.language).quotation.format(words.rstrip(".,;: ")), turn.id)


def relative_day(state: DialogueState, day: date) -> str:
    """A day as one would say it aloud: "yesterday", "on Monday", "a few weeks ago"."""
    calendar = dialogue_data(state.language).calendar
    days = (state.graph.local_day(state.turn.said_at) - day).days
    if days <= 1:
        return calendar.yesterday if days == 1 else calendar.today
    if days < WEEK:
        return calendar.weekdays[day.weekday()]
    if days < FORTNIGHT:
        return calendar.days_ago
    return calendar.weeks_ago if days < TWO_MONTHS else calendar.long_ago


def exact_day(state: DialogueState, day: date) -> str:
    """Like `relative_day`, but a day that is a week or more ago is given by its date."""
    if (state.graph.local_day(state.turn.said_at) - day).days < WEEK:
        return relative_day(state, day)
    calendar = dialogue_data(state.language).calendar
    return calendar.date.format(day=day.day, month=calendar.months[day.month - 1], year=day.year)


def day_said(state: DialogueState, message: Message) -> str:
    return relative_day(state, state.graph.local_day(message.turn.said_at))


def _with_possessive(state: DialogueState, entity: Entity, alias: str) -> str | None:
    """Make "your sister" from "sister". None if it is no relationship, or its gender is needed
    and unknown.
    """
    sense = people(state.language, True).get(key(alias))
    if not (sense and sense.relationship) or sense.plural:
        return None
    grammar = dialogue_data(state.language).second_person
    # "Tua madre" but "la tua mamma": only the standard word for a relative goes without the article.
    standard = key(alias) == key(term_for(sense.concept, state.language, sense.gender) or "")
    bare = sense.kin and standard and key(alias).split()[0] not in grammar.kin_with_article
    forms = grammar.your_kin if bare else grammar.your
    gender = sense.gender or entity.gender
    possessives = {forms[gender]} if gender else set(forms.values())
    return (
        f"{possessives.pop()} {alias if alias.isupper() else alias.lower()}"
        if len(possessives) == 1
        else None
    )
