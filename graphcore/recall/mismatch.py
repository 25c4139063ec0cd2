"""The ways in which a reply about the right event can still be wrong. Each is 0 when it is not."""

import math

import numpy as np

from graphcore.extract.event_types import classify
from graphcore.model.graph import Graph
from graphcore.model.truth import Turn
from graphcore.recall.alignment import Alignment
from graphcore.recall.links import Links, sitting
from graphcore.recall.settings import RankSettings
from graphcore.recall.wording import count_among, wording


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


def wrong_tone(graph: Graph, alignment: Alignment, subject: int, settings: RankSettings) -> float:
    """Bright after bad news, or gloomy after good. A tone that suits is a little below 0."""
    reply, words, turns = alignment.reply, wording(alignment.reply.language), alignment.excerpt.turns
    marked = count_among(reply, words.bright) - count_among(reply, words.sober)
    tone = math.tanh(marked + settings.felt_tone * classify(reply, 0, len(reply.words)).valence)
    valence = _valence(graph, turns[subject])
    if tone > 0 and sitting(graph, turns[-1]) != sitting(graph, turns[subject]):
        # Cheer about last week is no answer to today's bad news either.
        valence = min(valence, _valence(graph, turns[-1]))
    clash = -tone * valence
    return clash if clash > 0 else settings.suiting_tone * clash


def _valence(graph: Graph, turn: Turn) -> float:
    """Of the telling that it feels most strongly about."""
    return max((telling.valence for telling in graph.index(Links).tellings(turn.id)), key=abs, default=0.0)
