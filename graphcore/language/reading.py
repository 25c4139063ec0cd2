"""Runs the reader: a model that finds, in a short text, the words that answer a question.

It is a second download, so nothing here is loaded until a question is asked.
"""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import numpy as np

from graphcore.errors import as_model_error
from graphcore.language.scheme import Floats, Integers

if TYPE_CHECKING:
    from graphcore.language.onnx_models import Session

READER_NETWORK = "reader"

QUESTION, MARK, LISTENER, TELLER = range(4)
"""Where a subword comes from. In a text of several days, the teller's words on the last day are `TELLER + 1`,
those of the day before `TELLER + 2`, and so on."""
SOURCES = TELLER + 5

LONGEST_SPAN = 24
"""In subwords."""

Form = Literal["span", "list", "count", "yes_no"]
FORMS: tuple[Form, ...] = get_args(Form)
"""What a question asks for: one stretch of words, several, a number of occasions, or a yes or a no."""
YES = len(FORMS)
LABELS = len(FORMS) + 1
"""Each subword has a score for each form, and then the log odds of a yes."""


class Scores(NamedTuple):
    """The outputs of `networks.Reader` for one text."""

    answered: float
    spans: Floats
    labels: Floats


@as_model_error("The reader")
def score_text(reader: str, ids: Integers, sources: Integers) -> Scores:
    """Read one text, on one core. `reader` is the setting of that name."""
    session, table = _load(reader)
    answered, spans, labels = session.run(subwords=table[ids].astype(np.float32), sources=sources)
    return Scores(float(answered), spans, labels)


@as_model_error("The reader")
def prepare_reader(reader: str) -> Path:
    """Download the reader and build its model, unless that has been done on this machine."""
    from graphcore.language.onnx_models import reader_model

    return reader_model(READER_NETWORK, reader)


@cache
def _load(reader: str) -> tuple["Session", Floats]:
    from graphcore.language.onnx_models import MODEL_FILE, SUBWORD_TABLE_FILE, Session

    folder = prepare_reader(reader)
    return Session(folder / MODEL_FILE), np.load(folder / SUBWORD_TABLE_FILE, mmap_mode="r")
