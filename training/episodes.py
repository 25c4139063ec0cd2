"""Trains the head that judges whether a fact is the first of an event: the step `episodes`.

It reads the tagger's probabilities, which are too sure on the sessions that the tagger was trained on. So its
six weights are fitted on the held-out ones.
"""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from graphcore.extract.episodes import OPENING_HEAD, OpeningFeatures, opening_features, opening_weights
from graphcore.extract.settings import CONTEXT_TURNS
from graphcore.extract.tagger import Said, tag
from graphcore.time.find import find_times
from graphcore.time.settings import TimeSettings
from training.parses import parse_one
from training.sessions import Session, read_sessions
from training.story import minimise
from training.weights import save_weights


def examples_of(session: Session) -> Iterator[tuple[OpeningFeatures, bool]]:
    """Each of the tagger's spans, and whether it is the first to fall on a fact of some labelled event."""
    said = [Said(parse_one((text, session.language)), role == "patient") for role, text in session.turns]
    told = {""}
    for number, (parse, by_speaker) in enumerate(said):
        if not by_speaker:
            continue
        facts, times = [one for one in session.facts if one.turn == number], find_times(parse, TimeSettings())
        for span in tag(parse, said[max(0, number - CONTEXT_TURNS) : number]).spans:
            start, end = parse.words[span.words[0]].start, parse.words[span.words[-1]].end
            shared = ((min(end, fact.end) - max(start, fact.start), fact.event) for fact in facts)
            _, event = max((one for one in shared if one[0] > 0), default=(0, ""))
            yield opening_features(span, parse, times), event not in told
            told.add(event)


def build(data: Path) -> None:
    examples = [one for session in read_sessions(data) if session.held_out for one in examples_of(session)]
    features, opens = (torch.tensor(column, dtype=torch.float32) for column in zip(*examples, strict=True))

    def loss(weight: Tensor, bias: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(features @ weight[0] + bias, opens)

    weight, bias = minimise(loss, torch.zeros(1, features.shape[1]), torch.zeros(1), steps=200)
    save_weights(OPENING_HEAD, {"weight": weight, "bias": bias})
    opening_weights.cache_clear()
