"""Finds the times in a telling that belong to an aside, and so do not date its event.

"We spent 1976 in Tenby, where my mother had been born in 1910" tells of 1976.
"""

from collections.abc import Sequence

from graphcore.extract.annotated_turn import AnnotatedTurn
from graphcore.extract.grammar import grammar_of
from graphcore.model.parse import ROOT
from graphcore.model.sessions import is_story
from graphcore.model.time import When
from graphcore.time.find import TimeExpression
from graphcore.time.resolve import resolve
from graphcore.time.years import bounds

SETTING_SOURCES = ("said", "age", "historical")
"""The kinds of time that can set a story. "Yesterday" and "as a child" only lead up to one."""


def find_asides(annotated: AnnotatedTurn, span: range) -> tuple[str, ...]:
    """The words of the span's times that date something other than its event.

    A pluperfect looks back from the event, and a relative clause describes one of its people or places. An
    entered story is one event, so there any time that lies outside the first is an aside too.
    """
    times = [time for time in annotated.times if time.start in span]
    verbs = [_verb_above(annotated, time) for time in times]
    opening = annotated.sentence_of(span.start)
    own = [
        (time, verb)
        for time, verb in zip(times, verbs, strict=True)
        if not _is_pluperfect(annotated, verb) or (verb in opening and annotated.words[verb].head == ROOT)
    ]
    own = [(time, verb) for time, verb in own if not annotated.words[verb].dep.startswith("acl")] or own
    kept = [time for time, _ in own]
    if is_story(annotated.turn):
        kept = _within_first(annotated, own)
    return tuple(time.words for time in times if all(time.words not in one.words for one in kept))


def _within_first(
    annotated: AnnotatedTurn, times: Sequence[tuple[TimeExpression, int]]
) -> list[TimeExpression]:
    """Of the times, each with its verb: those in the clause that sets the story, or within its time."""
    read = [(time, verb, _resolved(annotated, time)) for time, verb in times]
    setting = next(((verb, when) for _, verb, when in read if when and when.source in SETTING_SOURCES), None)
    if setting is None:
        return [time for time, _ in times]
    first, last = bounds(setting[1])
    return [
        time
        for time, verb, when in read
        if (when and first <= bounds(when)[0] and bounds(when)[1] <= last)
        or (verb == setting[0] and not _stands_alone(when))
    ]


def _stands_alone(when: When | None) -> bool:
    """Whether it gives its days by itself, as a year or "yesterday" does, and "in June" does not."""
    return bool(when and when.days and when.source in ("said", "relative") and not when.floating)


def _resolved(annotated: AnnotatedTurn, time: TimeExpression) -> When | None:
    told = (one.when for one in annotated.relations if one.when and time.words in one.when.words)
    graph = annotated.graph
    today = graph.local_day(annotated.turn.said_at)
    return next(told, None) or resolve([time], today, "past", graph.profile.country, None)


def _verb_above(annotated: AnnotatedTurn, time: TimeExpression) -> int:
    """The verb that the time modifies or, with none, the head of its sentence."""
    words, index = annotated.words, time.start
    while words[index].head != ROOT and (time.start <= index < time.end or words[index].upos != "VERB"):
        index = words[index].head
    return index


def _is_pluperfect(annotated: AnnotatedTurn, verb: int) -> bool:
    perfects = grammar_of(annotated.parse.language).perfect_auxiliaries
    words = (annotated.words[index] for index in annotated.sentence_of(verb))
    return annotated.words[verb].feats.get("VerbForm") == "Part" and any(
        word.head == verb
        and word.dep == "aux"
        and word.lemma in perfects
        and word.feats.get("Tense") in ("Past", "Imp")
        for word in words
    )
