"""The ways in which a reply about the right event can still be wrong. Each is 0 when it is not."""

from datetime import date

import numpy as np

from graphcore.extract.event_types import classify
from graphcore.extract.stance import Stance
from graphcore.model.graph import Graph
from graphcore.model.personal import Relation
from graphcore.recall.alignment import Alignment
from graphcore.recall.links import Links
from graphcore.recall.settings import RankSettings
from graphcore.recall.stances import claims
from graphcore.recall.wording import among, wording


def wrong_person(graph: Graph, alignment: Alignment) -> float:
    """How much of the reply's support is lost by looking only where each person that it names takes part."""
    excerpt = alignment.excerpt
    rest = [row for row in range(len(alignment.terms)) if row not in alignment.people]
    weights, alike = alignment.weights[rest], alignment.alike[rest]
    whole = float((weights @ excerpt.best_by_turn(alike)).max())
    worst = 0.0
    for row in alignment.people:
        present = alignment.alike[row]
        if not present.any():
            return 1.0
        in_turn = excerpt.best_by_turn(present[None])[0][excerpt.turn_of]
        kept = float((weights @ excerpt.best_by_turn(alike * np.maximum(present, 0.5 * in_turn))).max())
        worst = max(worst, (whole - kept) / max(whole, 0.5))
    return worst


def wrong_status(graph: Graph, alignment: Alignment, subject: int, today: date) -> float:
    reading = claims(alignment.reply)
    excerpt = alignment.excerpt
    worst = 0.0
    for row, term in enumerate(alignment.terms):
        alike = alignment.alike[row] * alignment.about[excerpt.turn_of]
        if term.word in reading and alike.any():
            column = int(len(alike) - 1 - np.argmax(alike[::-1]))
            if relation := excerpt.relations[column]:
                worst = max(worst, float(alike[column]) * _contradicts(reading[term.word].stance, relation))
    return worst


def _contradicts(stance: Stance, relation: Relation) -> bool:
    return (stance.status == "happened" and stance.tense == "past") != (relation.status == "happened")


def wrong_tone(graph: Graph, alignment: Alignment, subject: int, settings: RankSettings) -> float:
    reply, words = alignment.reply, wording(alignment.reply.language)
    places = range(len(reply.words))
    marked = sum(among(reply, i, words.bright) for i in places) - sum(
        among(reply, i, words.sober) for i in places
    )
    tone = np.tanh(marked + classify(reply, 0, len(reply.words)).valence)
    valences = [t.valence for t in graph.index(Links).tellings(alignment.excerpt.turns[subject].id)]
    return float(-tone * np.mean(valences or [0]))
