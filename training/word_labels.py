"""Turns a conversation's labelled facts, people and claims into the outputs that the tagger should give."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphcore.extract.tagger import COLUMNS, OUTPUTS, STATUSES
from graphcore.model.parse import Parse
from graphcore.model.text import fold
from training.histories import LabelledClaim, Place
from training.sessions import NOBODY, SPEAKER, Fact, Session

Allowed = NDArray[np.bool_]
"""For each word, which outputs would be right. Where nothing is known of a judgement, all of its are."""


class Conversation(NamedTuple):
    """A session whose facts are labelled, or its claims, or both."""

    session: Session
    claims: Sequence[LabelledClaim] | None = None
    has_facts: bool = True
    days: Sequence[date] = ()
    """The day of each turn, if it has several."""


def anything(words: int) -> Allowed:
    return np.ones((words, sum(map(len, OUTPUTS.values()))), dtype=np.bool_)


def word_labels(conversation: Conversation, parses: Sequence[Parse]) -> list[Allowed]:
    """A listener's words are labelled only as the values that the patient's next turn confirms or denies."""
    session = conversation.session
    labels = [anything(len(parse.words)) for parse in parses]
    if conversation.has_facts:
        _label_facts(session, parses, labels)
    if conversation.claims is not None:
        for (role, _), allowed in zip(session.turns, labels, strict=True):
            _allow(
                allowed, range(len(allowed)), value="outside", **{"amount": "no"} if role == "patient" else {}
            )
        for claim in conversation.claims:
            _label_claim(claim, session, parses, labels)
    return labels


def _label_facts(session: Session, parses: Sequence[Parse], labels: Sequence[Allowed]) -> None:
    names = {fold(word) for person in session.people for name in person for word in _naming_words(name)}
    for (role, _), parse, allowed in zip(session.turns, parses, labels, strict=True):
        if role == "patient":
            _allow(allowed, range(len(allowed)), span="outside", person="no")
            _allow(allowed, list(_naming(parse, names)), person="yes")
    last_event = ""
    for fact in sorted(session.facts, key=lambda one: (one.turn, one.start)):
        allowed, words = labels[fact.turn], _words_at(Place(fact.turn, fact.start, fact.end), parses)
        _allow(allowed, words, span="inside", worth=fact.worth, subject=_subject(fact))
        _allow(allowed, words[:1], span="begins")
        _allow(allowed, words, event="yes" if fact.event else "no")
        allowed[words, COLUMNS["status"]] = [status in fact.status for status in STATUSES]
        if fact.event:
            _allow(allowed, words, new_episode="no" if fact.event == last_event else "yes")
            last_event = fact.event


def _label_claim(
    claim: LabelledClaim, session: Session, parses: Sequence[Parse], labels: Sequence[Allowed]
) -> None:
    turn, holder = claim.words.turn, "speaker" if claim.holder == SPEAKER else "other"
    allowed, words = labels[turn], _words_at(claim.words, parses)
    amounts = [word for place in claim.amounts if place.turn == turn for word in _words_at(place, parses)]
    _allow(allowed, amounts, amount="yes")
    _allow(allowed, words + amounts, field=claim.field, state=claim.state, change=claim.change, holder=holder)
    if claim.named_at is None:
        _mark_value(allowed, words)
    elif claim.named_at.turn == turn:
        _mark_value(allowed, named := _words_at(claim.named_at, parses))
        _allow(allowed, named, field=claim.field, state=claim.state, change=claim.change, holder=holder)
    else:
        _allow(allowed, words, value="points")
        if claim.named_at.turn == turn - 1 and session.turns[turn - 1][0] != "patient":
            _mark_value(labels[turn - 1], named := _words_at(claim.named_at, parses))
            _allow(labels[turn - 1], named, field=claim.field)


def _mark_value(allowed: Allowed, words: Sequence[int]) -> None:
    _allow(allowed, words, value="inside")
    _allow(allowed, words[:1], value="begins")


def _words_at(place: Place, parses: Sequence[Parse]) -> list[int]:
    words = enumerate(parses[place.turn].words)
    return [index for index, word in words if word.start < place.end and word.end > place.start]


def _naming(parse: Parse, names: set[str]) -> Iterator[int]:
    for index, word in enumerate(parse.words):
        if word.upos in ("NOUN", "PROPN", "X", "ADJ") and fold(word.text) in names:
            yield index


def _naming_words(name: str) -> list[str]:
    """The words of a short name, and the first and last of a description such as "lady next door"."""
    words = name.split()
    return words if len(words) <= 2 else [words[0], *(word for word in words[1:] if word.istitle())]


def _allow(allowed: Allowed, words: Sequence[int], **values: str) -> None:
    for name, value in values.items():
        allowed[list(words), COLUMNS[name]] = [one == value for one in OUTPUTS[name]]


def _subject(fact: Fact) -> str:
    return "speaker" if fact.subject == SPEAKER else "other" if fact.subject == NOBODY else "person"
