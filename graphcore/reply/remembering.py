"""Answers "what do you remember about my sister?" in the patient's own words, each with its day."""

from collections.abc import Iterable, Sequence
from itertools import islice

from graphcore.model.by_turn import ByTurn
from graphcore.model.parse import Parse
from graphcore.model.truth import Turn
from graphcore.recall.answers import answer
from graphcore.recall.discretion import may_quote
from graphcore.recall.results import Filters
from graphcore.reply.speech import Speech
from graphcore.reply.subjects import Subject
from graphcore.reply.talk import Talk
from graphcore.reply.told import Told
from graphcore.reply.wording import quotation, quoted, said_on

CONSIDERED = 40
"""So many of the latest turns on a subject are weighed."""


def remembered(talk: Talk, parse: Parse) -> Speech | None:
    asked = talk.hears("recall")
    subject = Subject(talk, parse, asked.span("subject")) if asked else None
    if subject and subject.terms:
        return _recounted(talk, subject.turns(), _answering(talk, parse))
    if asked or talk.hears("recall_all"):
        before = [turn for turn in talk.earlier if turn not in talk.session]
        return _recounted(talk, (before if any(t.role == "patient" for t in before) else talk.earlier)[::-1])
    found = _answering(talk, parse) if "?" in talk.turn.text else []
    return _recounted(talk, found) if found else None


def _answering(talk: Talk, parse: Parse) -> list[Turn]:
    """The turns that say who, when or how often."""
    own = Filters(roles=("patient",))
    found = answer(talk.graph, talk.turn.text, parse, now=talk.now, filters=own, settings=talk.recall)
    turn_ids = dict.fromkeys(quote.turn_id for quote in found.quotes) if found else {}
    return [talk.graph.turns[turn_id] for turn_id in turn_ids if turn_id != talk.turn.id]


def _recounted(talk: Talk, on_subject: Sequence[Turn], exact: Sequence[Turn] = ()) -> Speech:
    own = (turn for turn in reversed(exact or on_subject) if turn.role == "patient" and _states(talk, turn))
    told = [Told(talk, turn.id) for turn in islice(own, CONSIDERED)]
    if not told:
        return talk.say("recall.nothing")
    # The weightiest first, and of one event only the turn that tells most.
    sayable = sorted((each for each in told if _may_repeat(talk, each)), key=lambda t: _worth(talk, t))
    chosen = list({each.event.id if each.event else each.id: each for each in sayable}.values())
    chosen.sort(key=lambda each: _worth(talk, each))
    if not chosen:
        return talk.say("recall.withheld")
    lines = _lines(talk, sorted(chosen[-talk.settings.quotes_a_reply :], key=lambda each: each.turn.said_at))
    return sum(lines, Speech()) + talk.say("recall.check", chosen[-1].id)


def _states(talk: Talk, turn: Turn) -> bool:
    """It tells something, and is no request to the agent."""
    tells = any(r.modality != "question" for r in talk.graph.index(ByTurn).relations(turn.id))
    informs = any(unit.act in ("inform", "answer") for unit in talk.graph.index(ByTurn).units(turn.id))
    return tells and informs and not talk.history.replies(turn.id, "request")


def _may_repeat(talk: Talk, told: Told) -> bool:
    """Nothing that has the dead alive, and no word of a death to one who speaks of them as living."""
    forgotten = told.lost and talk.history.replies(told.lost.id, "hear.absent")
    return may_quote(talk.graph, told.id) and not (told.keeps_alive or forgotten or told.says("harsh"))


def _worth(talk: Talk, told: Told) -> tuple[bool, bool, int]:
    began = not talk.history.replies(told.id, "follows")
    return told.telling is not None, began, told.turn.arrival


def _lines(talk: Talk, chosen: Sequence[Told]) -> Iterable[Speech]:
    last_day = None
    for told in chosen:
        day = said_on(talk, told)
        name = "recall.first" if last_day is None else "recall.also" if day == last_day else "recall.later"
        yield talk.say(name, day=day, quote=quoted(talk, told))
        last_day = day
        for reply in talk.history.replies(told.id, "corrected")[-1:]:
            if may_quote(talk.graph, reply.quotes[0]):
                yield talk.say("recall.corrected", quote=quotation(talk, talk.graph.turns[reply.quotes[0]]))
