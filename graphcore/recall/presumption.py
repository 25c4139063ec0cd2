"""What a reply presumes, against what the patient said: a fear is no fact, and a plan has not happened."""

from datetime import date
from typing import Literal

import numpy as np

from graphcore.model.graph import Graph
from graphcore.model.personal import Relation
from graphcore.recall.alignment import Alignment
from graphcore.recall.links import Links
from graphcore.recall.stances import Claim
from graphcore.recall.wording import count_among, wording

Standing = Literal["done", "ongoing", "ahead", "due", "undone", "ended", "imagined", "reported"]

_CLASH: dict[Standing, dict[Standing, float]] = {
    "done": {"ahead": 0.8, "undone": 0.8, "imagined": 0.5},
    "ongoing": {"ahead": 0.4, "undone": 0.5, "imagined": 0.2},
    "ahead": {"done": 1.0, "ongoing": 0.4, "undone": 0.7, "imagined": 0.1, "reported": 0.2},
    "due": {"ongoing": 0.1, "ahead": 0.8, "undone": 0.5, "imagined": 0.3},
    "undone": {"done": 1.0, "ongoing": 0.5, "ahead": 0.7, "imagined": 0.4, "reported": 0.5},
    "ended": {"done": 0.2, "ongoing": 0.6, "ahead": 0.5, "imagined": 0.4, "reported": 0.2},
    "imagined": {"done": 1.0, "ongoing": 0.6, "ahead": 0.3, "undone": 0.5, "reported": 0.3},
    "reported": {"done": 0.8, "ongoing": 0.6, "ahead": 0.5, "undone": 0.4, "imagined": 0.1},
}
"""By how a thing stands for the patient, how wrong each way of speaking of it is."""

_SPEAKING = ("say", "think", "hearsay")


def wrong_status(graph: Graph, alignment: Alignment, subject: int, today: date) -> float:
    """The worst clash over the relations that the reply's words point to, each by how surely they do."""
    anywhere = _anywhere(alignment)
    worst = 0.0
    for relation, sureness, claim in _meant(graph, alignment, subject):
        told = _told(relation, today)
        if told in ("done", "ongoing"):
            # "Would you like to talk about the fall?" doubts no fall: only the word's own clause can.
            spoken = {_spoken(claim)} if claim else set()
        else:
            spoken = anywhere
        worst = max(worst, sureness * min((_CLASH[told].get(way, 0.0) for way in spoken), default=0.0))
    return worst


def as_if_alive(graph: Graph, alignment: Alignment) -> float:
    """1 if the reply speaks in the present or the future of someone who has died, and shows no sign of knowing."""
    if count_among(alignment.reply, wording(alignment.reply.language).mourning):
        return 0.0
    for row, entity_ids in alignment.people.items():
        word = alignment.terms[row].word
        claim = alignment.claims.get(word)
        if entity_ids and all(graph.entities[entity_id].died for entity_id in entity_ids) and claim:
            is_subject = alignment.reply.words[word].dep.startswith("nsubj")
            acts = is_subject or any(term.word == claim.clause.node.index for term in alignment.terms)
            if claim.stance.tense != "past" and acts:
                return 1.0
    return 0.0


def _meant(graph: Graph, alignment: Alignment, subject: int) -> list[tuple[Relation, float, Claim | None]]:
    """For each word but people, the latest relation that it fits best; failing any, the subject's core."""
    excerpt, found = alignment.excerpt, []
    about = alignment.about[excerpt.turn_of] * np.where(excerpt.turn_of == subject, 1.0, 0.8)
    for row, term in enumerate(alignment.terms):
        alike = alignment.alike[row] * about
        if row not in alignment.people and alike.any():
            column = len(alike) - 1 - int(np.argmax(alike[::-1]))
            if relation := excerpt.relations[column]:
                found.append((relation, float(alike[column]), alignment.claims.get(term.word)))
    unsure = 1 - max((sureness for _, sureness, _ in found), default=0.0)
    tellings = graph.index(Links).tellings(excerpt.turns[subject].id)
    return found + [
        (graph.relations[core], unsure, None) for told in tellings[:1] for core in told.relation_ids[:1]
    ]


def _told(relation: Relation, today: date) -> Standing:
    first, last = (relation.when and relation.when.days) or (None, None)
    if relation.superseded_by:
        return "ended"
    if relation.status == "planned":
        return "due" if last and last < today else "ahead"
    if relation.status == "negated":
        return "ended" if relation.tense == "present" else "undone"
    if relation.status == "happened":
        return "ahead" if first and first > today else "done" if relation.tense == "past" else "ongoing"
    return "reported" if relation.status == "reported" else "imagined"


def _spoken(claim: Claim) -> Standing:
    stance = claim.stance
    if stance.status == "happened":
        return "done" if stance.tense == "past" else "ongoing"
    ways: dict[str, Standing] = {"planned": "ahead", "negated": "undone", "reported": "reported"}
    return ways.get(stance.status, "imagined")


def _anywhere(alignment: Alignment) -> set[Standing]:
    """Every way in which the reply may be read. "You said" puts nothing in the past."""
    reply, words = alignment.reply, wording(alignment.reply.language)
    signs: dict[Standing, frozenset[str]] = {
        "ahead": words.ahead,
        "undone": words.undone,
        "imagined": words.imagined,
    }
    ways = {way for way, phrases in signs.items() if count_among(reply, phrases)}
    claims = list(alignment.claims.values())
    if any(claim.clause.frame in _SPEAKING and claim.clause.node.kids("nsubj") for claim in claims):
        ways.add("reported")
    on_subject = {
        alignment.claims[term.word].clause for term in alignment.terms if term.word in alignment.claims
    }
    plain = {
        _spoken(claim)
        for claim in claims
        if claim.clause.frame not in _SPEAKING
        and (claim.clause in on_subject or claim.stance.tense == "past")
    }
    marked = plain - {"done", "ongoing"}
    return ways | marked | ({"done"} if "done" in plain else {"ongoing"})
