"""Parses the heads' training texts as the product does on a CPU."""

import os
from collections.abc import Collection
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from graphcore.language.analyser import load_analyser
from graphcore.language.settings import LanguageSettings
from graphcore.model.parse import Language, Parse

Text = tuple[str, Language]


def parse_all(texts: Collection[Text]) -> dict[Text, Parse]:
    """Parse with a process to each core."""
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=_use_one_core) as pool:
        return dict(zip(texts, pool.map(parse_one, texts, chunksize=64), strict=True))


def parse_one(text: Text) -> Parse:
    return load_analyser(LanguageSettings(device="cpu")).parse(*text)


def _use_one_core() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
