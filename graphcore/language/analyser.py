"""The language stage: a text in, a `Parse` out."""

import threading
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from msgspec import structs

from graphcore.errors import InputError
from graphcore.language.detect import detect
from graphcore.language.device import cuda_device
from graphcore.language.engine import Engine
from graphcore.language.files import parser_digest
from graphcore.language.other_parsers import OtherParser, load_other_parsers
from graphcore.language.parser import Stretch, parse_stretches
from graphcore.language.scheme import WINDOW, Floats
from graphcore.language.settings import OWN_PARSER, LanguageSettings
from graphcore.language.subwords import Subwords
from graphcore.language.units import find_units
from graphcore.model.parse import LANGUAGES, ROOT, Language, Parse, Word
from graphcore.model.vectors import WIDTH, Vectors, pack

_loading = threading.Lock()
_loaded: dict[LanguageSettings, "Analyser"] = {}


class Analyser:
    """Safe to share between threads."""

    def __init__(self, settings: LanguageSettings, engine: Engine) -> None:
        self._settings, self._engine = settings, engine
        self._others = load_other_parsers(settings.parser)
        self._model = model_version(settings)

    def parse(self, text: str, language: Language | None = None, hint: Language | None = None) -> Parse:
        """With no `language` it is detected; `hint` settles texts too short to tell."""
        if language is None:
            language = detect(text, hint, self._settings.hint_weight)
        if language not in LANGUAGES:
            raise InputError(f"Unknown language {language!r}: use one of {', '.join(LANGUAGES)}.")
        if other := self._others.get(language):
            return self._assembled(text, language, self._parsed_by(other, text))
        return self._assembled(text, language, parse_stretches(text, language, self._engine))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Sentence embeddings of length 1, a row a text."""
        rows = [_unit(self._last_layer(self._engine.splitter.split(text))[1]) for text in texts]
        return np.array(rows, dtype=np.float32).reshape(-1, WIDTH)

    def _last_layer(self, subwords: Subwords) -> tuple[Floats, Floats]:
        """A row a subword, and the sum of all rows, the marks' too."""
        states = []
        for first in range(0, len(subwords) or 1, WINDOW):
            with self._engine.encoding(subwords[first : first + WINDOW].marked()) as encoding:
                states.append(encoding.last_layer())
        return np.concatenate([rows[1:-1] for rows in states]), np.concatenate(states).sum(axis=0)

    def _parsed_by(self, other: OtherParser, text: str) -> list[Stretch]:
        words, starts = other(text)
        subwords = self._engine.splitter.split(text)
        rows, total = self._last_layer(subwords)
        vectors = subwords.pool(rows, [(word.start, word.end) for word in words])
        return [Stretch(words, starts, vectors, total)]

    def _assembled(self, text: str, language: Language, stretches: Iterable[Stretch]) -> Parse:
        words: list[Word] = []
        starts, vectors, totals = [], [], []
        for stretch in stretches:
            shift = len(words)
            starts += [start + shift for start in stretch.starts]
            words += [
                structs.replace(word, head=word.head + shift) if shift and word.head != ROOT else word
                for word in stretch.words
            ]
            vectors.append(pack(stretch.vectors))
            totals.append(stretch.total)
        sentences = tuple(pairwise([*starts, len(words)]))
        vector = _unit(np.sum(totals, axis=0)) if totals else self.embed([text])
        units = find_units(words, sentences)
        return Parse(self._model, language, tuple(words), sentences, units, b"".join(vectors), pack(vector))


def load_analyser(settings: LanguageSettings) -> Analyser:
    """Loads the models once a process."""
    with _loading:
        if settings not in _loaded:
            _loaded[settings] = Analyser(settings, _engine(settings.device, settings.encoder))
        return _loaded[settings]


def model_version(settings: LanguageSettings) -> str:
    """What `Parse.model` will be, without loading a model."""
    own = f"minilm-{parser_digest()}"
    return own if settings.parser == OWN_PARSER else f"{own}+{settings.parser}"


@cache
def _engine(device_name: str, encoder: str) -> Engine:
    if device := cuda_device(device_name):
        from graphcore.language.torch_engine import TorchEngine

        return TorchEngine(encoder, device)
    from graphcore.language.onnx_engine import OnnxEngine

    return OnnxEngine(encoder)


def _unit(vector: Floats) -> Floats:
    scaled: Floats = vector / np.sqrt(np.square(vector).sum())
    return scaled
