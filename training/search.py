"""Fits the matrix that predicts a question's answer: `python -m training --data FOLDER search`.

It is a ridge regression from each model-labelled question to the mean vector of the words that answer it.
The mean answer of the same conversation is subtracted, so that it learns kinds of answers, and not what one
conversation is about. The step also trains the head of training/asked_fact.py, on the same vectors.
"""

import zlib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import numpy as np
import torch

from graphcore.language.analyser import load_analyser
from graphcore.language.settings import LanguageSettings
from graphcore.model.parse import Language, Parse
from graphcore.model.vectors import Vectors, unpack
from graphcore.search.asked_fact import ASKED_FACT
from graphcore.search.expected_answer import EXPECTED_ANSWER, question_features
from graphcore.story.numeric.arrays import normalize
from training import asked_fact
from training.histories import History, Place, read_histories
from training.sessions import HELD_OUT_ONE_IN
from training.weights import save_weights

RIDGE = 3.0

Encode = Callable[[str, Language], Parse]


def is_for_tuning(history: History) -> bool:
    """Whether it is a session that the matrix never sees, so that search's weights can be chosen on it."""
    return not history.days and zlib.crc32(history.id.encode()) % HELD_OUT_ONE_IN in (1, 2)


def fit(histories: Iterable[History], encode: Encode) -> dict[str, Vectors]:
    features, targets = [], []
    for history in histories:
        questions = [one for one in history.questions if one.kind != "none" and one.places]
        if history.held_out or is_for_tuning(history) or not questions:
            continue
        features += [question_features(encode(one.text, history.language)) for one in questions]
        sums = [sum(_vector(history, place, encode) for place in one.places) for one in questions]
        answers = normalize(np.array(sums))
        targets += list(answers - answers.mean(axis=0))
    mean = np.mean(features, axis=0)
    centred = np.array(features) - mean
    matrix = np.linalg.solve(centred.T @ centred + RIDGE * np.eye(len(mean)), centred.T @ np.array(targets))
    return {"mean": mean, "matrix": matrix}


def _vector(history: History, place: Place, encode: Encode) -> Vectors:
    parse = encode(history.turns[place.turn][1], history.language)
    inside = [word.start < place.end and place.start < word.end for word in parse.words]
    vector: Vectors = normalize(normalize(unpack(parse.vectors)[inside]).sum(axis=0))
    return vector


def build(data: Path) -> None:
    histories, encode = read_histories(data), cache(load_analyser(LanguageSettings(device="cpu")).encode)
    weights = fit(histories, encode)
    save_weights(EXPECTED_ANSWER, {name: torch.from_numpy(values) for name, values in weights.items()})
    save_weights(ASKED_FACT, asked_fact.fit(histories, encode))
