"""Answers "what do you remember about my sister?" by quoting the patient, with the day of each quotation."""

from collections.abc import Iterable, Sequence
from itertools import groupby, islice

from graphcore.dialogue.slots import day_said, name_for, quotation, quote_telling
from graphcore.dialogue.state import DialogueState, EventIndex, Response, silent_move
from graphcore.dialogue.understanding import Message, tone_of
from graphcore.errors import ModelError
from graphcore.extract.event_types import SMALL_TALK, classify, named_type
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.parse import Parse
from graphcore.model.personal import Entity
from graphcore.model.sessions import session_of
from graphcore.model.text import fold
from graphcore.model.truth import Turn
from graphcore.search.answers import answer
from graphcore.search.discretion import may_name, may_quote
from graphcore.search.index import SearchIndex
from graphcore.search.lookups import Links, PeopleIndex
from graphcore.search.passages import Term, terms
from graphcore.search.query import parse_query
from graphcore.search.results import Filters
from graphcore.search.word_lists import phrase_starts_at, word_lists

RECALLED = "recalled"
"""The move that marks each turn that a reply quoted from memory."""
MOST_TURNS_WEIGHED = 40
"""Quotations are chosen from this many of the latest turns on a subject."""


class NamedSubject:
    """A subject named in a span of the turn, such as "my sister" or "the argument with Helen"."""

    def __init__(self, state: DialogueState, parse: Parse, span: tuple[int, int]) -> None:
        self._state, self._parse = state, parse
        start, end = span
        words = word_lists(parse.language)
        said = [term for term in terms(parse) if start <= parse.words[term.word].start < end]
        said = [term for term in said if parse.words[term.word].upos not in ("ADV", "INTJ")]
        generic = words.framing | words.conversational
        self.terms = [term for term in said if not phrase_starts_at(parse, term.word, generic)]

    @property
    def people(self) -> list[Entity]:
        """The people whom it names, if it consists only of words for them."""
        named = [self._people_named(term) for term in self.terms]
        return [one for one in named[0] if all(one in others for others in named)] if named else []

    def turns(self) -> list[Turn]:
        """Anyone's turns that match all its terms, or else its type of event, in the order said."""
        if not self.terms:
            return []
        found = set.intersection(*map(self._turns_matching, self.terms)) - {self._state.turn.id}
        graph = self._state.graph
        if not any(graph.index(Links).tellings(turn_id) for turn_id in found):
            found |= self._turns_of_predicted_type() - {self._state.turn.id}
        return sorted((graph.turns[turn_id] for turn_id in found), key=in_time)

    def _people_named(self, term: Term) -> list[Entity]:
        word = self._parse.words[term.word]
        bearers = self._state.graph.index(PeopleIndex).find(word.text, word.lemma, self._parse.language)
        # "The children" may take in a daughter, but what was said of them was not said of her.
        is_plural = word.feats.get("Number") == "Plur"
        return [one for one in bearers if is_plural or not one.plural or fold(word.text) == fold(one.name)]

    def _turns_matching(self, term: Term) -> set[str]:
        """The ids of the turns that have the term, or mention the person or type of event that it names."""
        graph = self._state.graph
        index, links = graph.index(SearchIndex), graph.index(Links)
        found = {index.turn_ids[row] for key in term.keys for row in index.postings.get(key, ())}
        found.update(turn_id for entity in self._people_named(term) for turn_id in links.turns(entity.id))
        return found | self._turns_of_type(
            named_type(self._parse.words[term.word].lemma, self._parse.language)
        )

    def _turns_of_predicted_type(self) -> set[str]:
        """Match by event type, as "my job" finds "I was a nurse". Anyone named must still take part."""
        rest = [term.word for term in self.terms if not self._people_named(term)]
        if not rest or any(self._parse.words[word].upos == "PROPN" for word in rest):
            return set()
        predicted = classify(self._parse, rest[0], rest[-1] + 1)
        sure = predicted.probabilities[predicted.event_type] >= self._state.settings.sure_type
        found = self._turns_of_type(
            predicted.event_type if sure and predicted.event_type != SMALL_TALK else None
        )
        return found.intersection(
            *(self._turns_matching(term) for term in self.terms if term.word not in rest)
        )

    def _turns_of_type(self, event_type: str | None) -> set[str]:
        events_index = self._state.graph.index(EventIndex)
        events = events_index.by_type[event_type].values() if event_type else ()
        return {turn_id for event in events for turn_id in events_index.turns(event)}


def answer_from_memory(state: DialogueState, parse: Parse) -> Response | None:
    """The response to a question about what the patient has said. None if the turn asks no such thing."""
    asked = state.matches("recall")
    subject = NamedSubject(state, parse, asked.span("subject")) if asked else None
    if subject and state.matches("name") and (named := _recall_name(state, subject)):
        return named
    if subject and subject.terms:
        return _recount(state, subject.turns(), _turns_answering(state, parse))
    if asked or state.matches("recall_all"):
        before = [turn for turn in state.earlier_turns if session_of(state.graph, turn) != state.session_name]
        has_earlier_session = any(turn.role == "patient" for turn in before)
        return _recount(state, (before if has_earlier_session else state.earlier_turns)[::-1])
    units = state.graph.index(ByTurn).units(state.turn.id)
    if (
        [unit.act for unit in units] != ["question"]
        or state.matches("why")
        or Message(state, state.turn.id).dead_treated_as_alive
    ):
        return None
    # "Where did I work?" asks the agent's memory as surely as "what do you remember?" does.
    of_own_life = any(word.feats.get("Person") == "1" for word in parse.words)
    found = _turns_answering(state, parse) or (
        NamedSubject(state, parse, (0, units[0].end)).turns() if of_own_life else []
    )
    known = any(turn.role == "patient" and _is_statement(state, turn) for turn in found)
    return _recount(state, found) if known else None


def just_recalled(state: DialogueState, within: int = 1) -> list[str]:
    """The ids of the turns that the last `within` replies quoted from memory."""
    moves = (move for reply in state.reply_moves[:within] for move in reply)
    named = (move.about for move in moves if move.name.startswith((RECALLED, "open.")))
    return [turn_id for turn_id in dict.fromkeys(named) if turn_id in state.graph.turns]


def _recall_name(state: DialogueState, subject: NamedSubject) -> Response | None:
    """Answer "what is my sister's name?", if the patient gave it in an earlier turn that may be quoted."""
    people = [one for one in subject.people if one.proper_name and may_name(state.graph, one.id)]
    name = name_for(state, people[0]) if len(people) == 1 else None
    if (
        name is None
        or name.turn_id == state.turn.id
        or name.text.lower() != str(people[0].proper_name).lower()
    ):
        return None
    return state.say("recall.name", name=name) + state.say("recall.check", name.turn_id)


def _turns_answering(state: DialogueState, parse: Parse) -> list[Turn]:
    """The patient's turns that support a direct answer to a who, when or how-often question."""
    if not parse_query(state.graph, parse, state.now, state.time_settings).question_type:
        return []
    try:
        found = answer(
            state.graph,
            state.turn.text,
            parse,
            now=state.now,
            filters=Filters(roles=("patient",)),
            settings=state.recall_settings,
            time_settings=state.time_settings,
            language_settings=state.language_settings,
        )
    except ModelError:
        # Without the reader, the reply quotes the turns on the question's subject.
        return []
    turn_ids = dict.fromkeys(quote.turn_id for quote in found.quotes) if found else {}
    return [state.graph.turns[turn_id] for turn_id in turn_ids if turn_id != state.turn.id]


def _recount(state: DialogueState, on_subject: Sequence[Turn], exact: Sequence[Turn] = ()) -> Response:
    """Quote the best turns on a subject, and ask if that is right. Any `exact` answers are used instead."""
    own = (
        turn
        for turn in reversed(exact or on_subject)
        if turn.role == "patient" and _is_statement(state, turn)
    )
    candidates = [Message(state, turn.id) for turn in islice(own, MOST_TURNS_WEIGHED)]
    # A correction is said with what it corrects, and not a second time by itself.
    amends = {turn_id for each in candidates for turn_id in state.history.corrections(each.id)}
    candidates = [each for each in candidates if each.id not in amends]
    if not candidates:
        return state.say("recall.nothing")
    chosen = _best_to_quote(state, candidates)
    if not chosen:
        return state.say("recall.withheld")
    lines = _quotation_lines(state, sorted(chosen, key=lambda each: in_time(each.turn)))
    return sum(lines, Response()) + state.say("recall.check", chosen[0].id)


def _best_to_quote(state: DialogueState, candidates: Sequence[Message]) -> list[Message]:
    """The best few that may be repeated, with only one turn for each event."""
    chosen: dict[str, Message] = {}
    for each in sorted(candidates, key=lambda each: _quotation_priority(state, each), reverse=True):
        event_id = each.event.id if each.event else each.id
        if (
            len(chosen) < state.settings.quotes_a_reply
            and event_id not in chosen
            and _may_repeat(state, each)
        ):
            chosen[event_id] = each
    return list(chosen.values())


def _is_statement(state: DialogueState, turn: Turn) -> bool:
    """Whether the turn states something, and was not answered as a request to the agent."""
    tells = any(r.modality != "question" for r in state.graph.index(ByTurn).relations(turn.id))
    informs = any(unit.act in ("inform", "answer") for unit in state.graph.index(ByTurn).units(turn.id))
    return tells and informs and not state.history.replies_about(turn.id, "request")


def _may_repeat(state: DialogueState, message: Message) -> bool:
    """Like `Message.may_repeat`, but a death is not quoted to a patient who has forgotten it."""
    forgotten = message.deceased and state.history.replies_about(message.deceased.id, "hear.absent")
    if forgotten or not message.may_repeat:
        return False
    # A corrected turn is quoted only with its correction. A corrected date or name may always be said.
    return all(
        may_quote(state.graph, reply.quotes[0]) or not any("correct.taken" in move for move in reply.moves)
        for reply in state.history.replies_about(message.id, "corrected")
    )


def _quotation_priority(state: DialogueState, message: Message) -> tuple[bool, bool, bool, bool, int]:
    """A sort key that prefers a telling, the start of a subject, a known type, feeling, and then recency."""
    began = not state.history.replies_about(message.id, "follows")
    return (
        message.telling is not None,
        began,
        message.event_type is not None,
        tone_of(message) != "neutral",
        message.turn.arrival,
    )


def _quotation_lines(state: DialogueState, chosen: Sequence[Message]) -> Iterable[Response]:
    """One sentence of quotations for each day, followed by any corrections of them."""
    for place, (day, group) in enumerate(groupby(chosen, key=lambda message: day_said(state, message))):
        of_day = list(group)
        quotes = "; ".join(quote_telling(state, message).text for message in of_day)
        line = state.say("recall.later" if place else "recall.first", day=day, quotes=quotes)
        yield line + silent_move(RECALLED, *(message.id for message in of_day))
        amends = [
            state.graph.turns[one] for message in of_day for one in state.history.corrections(message.id)
        ]
        if amends := amends[-state.settings.quotes_a_reply :]:
            quotes = "; ".join(quotation(state, turn).text for turn in amends)
            yield state.say("recall.corrected", quote=quotes) + Response(quotes=tuple(t.id for t in amends))
