"""Trains the ranker of a session's points, which the brief and the draft note use: the step `importance`.

It reads the tagger's judgements, which are too sure on the sessions that the tagger was trained on. So its
seven weights are fitted on the held-out ones.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import torch
from rich.progress import track
from torch import Tensor
from torch.nn import functional

from graphcore.clinical.importance import IMPORTANCE, Features, features_of, importance_weights
from graphcore.clinical.points import Point, points_of
from graphcore.data.files import DATA
from graphcore.model.graph import Graph
from graphcore.model.truth import Profile, Turn
from graphcore.pipeline.derive import read_turn
from graphcore.settings import Settings
from training.parses import parse_one
from training.sessions import Fact, Session, read_sessions
from training.story import minimise

START, BETWEEN_TURNS = datetime(2026, 1, 5, tzinfo=UTC), timedelta(seconds=15)
SHORTEST_SESSION = 40
"""In the patient's words. A shorter chat has nothing to choose among."""


def examples_of(session: Session) -> Iterator[tuple[Features, bool]]:
    """Each point of the session, and whether it holds a key fact."""
    graph, settings = Graph(Profile("patient", language=session.language)), Settings(strict=True)
    parses = {
        str(place): parse_one((text, session.language)) for place, (_, text) in enumerate(session.turns)
    }
    for place, (role, text) in enumerate(session.turns):
        turn = Turn(str(place), text, START + place * BETWEEN_TURNS, place, role, language=session.language)
        graph.put([turn])
        read_turn(graph, turn, parses.get, settings)
    points = [point for turn in graph.turns.values() for point in points_of(graph, turn)]
    key_facts = [fact for fact in session.facts if fact.worth == "key"]
    for point, features in zip(points, features_of(graph, points), strict=True):
        yield features, any(_holds(point, fact) for fact in key_facts)


def _holds(point: Point, fact: Fact) -> bool:
    shared = min(point.end, fact.end) - max(point.start, fact.start)
    return point.turn.arrival == fact.turn and 2 * shared >= fact.end - fact.start


def _is_usable(session: Session) -> bool:
    words = sum(len(text.split()) for role, text in session.turns if role == "patient")
    return (
        session.held_out and words > SHORTEST_SESSION and any(fact.worth == "key" for fact in session.facts)
    )


def build(data: Path) -> None:
    sessions = track(list(filter(_is_usable, read_sessions(data))), "Reading")
    examples = [example for session in sessions for example in examples_of(session)]
    features, is_key = (torch.tensor(column, dtype=torch.float32) for column in zip(*examples, strict=True))

    def loss(weights: Tensor, bias: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(features @ weights + bias, is_key)

    weights, bias = minimise(loss, torch.zeros(features.shape[1]), torch.zeros(1), steps=200)
    named = zip(("bias", *Features._fields), (bias.item(), *weights.tolist()), strict=True)
    lines = ["# Made by training/importance.py.\n", *(f"{name} = {weight:.3f}\n" for name, weight in named)]
    (DATA / f"{IMPORTANCE}.toml").write_text("".join(lines), encoding="utf-8")
    importance_weights.cache_clear()
