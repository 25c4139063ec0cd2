"""Runs the encoder and the parser on the CPU, as int8 ONNX models."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial

import numpy as np

from graphcore.errors import ModelError
from graphcore.language.cores import on_another_core, usable_cores
from graphcore.language.engine import Encoding
from graphcore.language.onnx_models import (
    LOWER_FILE,
    SUBWORD_TABLE_FILE,
    UPPER_FILE,
    Session,
    damaged_cache,
    encoder_model,
    parser_model,
)
from graphcore.language.scheme import Floats, Integers
from graphcore.language.subwords import Splitter


class OnnxEngine:
    """The `Engine` for a CPU.

    A single text is spread over all the cores. When several threads call at once, each gets one core. The
    result is the same either way.
    """

    def __init__(self, encoder: str) -> None:
        self._folder = encoder_model(encoder)
        try:
            self.splitter = Splitter(self._folder)
            self._subwords = np.asarray(np.load(self._folder / SUBWORD_TABLE_FILE, mmap_mode="r"))
        except (ModelError, OSError, ValueError, EOFError) as error:
            raise damaged_cache() from error
        self._cores = usable_cores()
        self._lower_on_all_cores = Session(self._folder / LOWER_FILE, self._cores)
        self._upper = Session(self._folder / UPPER_FILE)
        self._parser = Session(parser_model())
        self._callers: set[int] = set()

    def subword_vectors(self, ids: Integers) -> Floats:
        vectors: Floats = self._subwords[ids].astype(np.float32)
        return vectors

    @contextmanager
    def encoding(self, ids: Integers) -> Iterator[Encoding]:
        self._callers.add(threading.get_ident())
        try:
            cores_are_busy = self._cores > 1 and len(self._callers) > 1
            lower = self._lower_on_one_core if cores_are_busy else self._lower_on_all_cores
            [layers] = lower.run(subwords=self.subword_vectors(ids))
            last_layer = partial(self._last_layer, layers)
            if cores_are_busy or self._cores == 1:
                yield Encoding(layers, last_layer)
            else:
                yield Encoding(layers, on_another_core(last_layer).result)
        finally:
            self._callers.remove(threading.get_ident())

    def lower_layers(self, ids: Integers) -> Floats:
        """Run only the layers that the parser reads, on one core. The parser is trained on these."""
        return self._lower_on_one_core.run(subwords=self.subword_vectors(ids))[0]

    def score(self, layers: Floats, keys: Integers, flags: Floats) -> tuple[Floats, Floats, Floats]:
        tags, arcs, labels = self._parser.run(layers=layers, keys=keys, flags=flags)
        return tags, arcs, labels

    def _last_layer(self, layers: Floats) -> Floats:
        return self._upper.run(states=layers[:, -1])[0]

    @cached_property
    def _lower_on_one_core(self) -> Session:
        return Session(self._folder / LOWER_FILE)
