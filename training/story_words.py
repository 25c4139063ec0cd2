"""Counts how common each term is. Two passages that share a rare word are likelier to be one event."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log2
from pathlib import Path

from graphcore.data.files import DATA
from graphcore.extract.annotated_turn import term_of
from graphcore.extract.tree import CONTENT
from graphcore.model.graph import Graph
from graphcore.model.parse import LANGUAGES
from training.parser.trees import read_treebank

LEAST_PER_MILLION = 30
LEAST_COUNT = 4
LEAST_LIVES = 4
"""A term used in this many of the lives counts as common, however rare it is in the treebanks."""
HEADER = "# Made by training/story_words.py: terms by their uses in a million words of UD treebanks.\n"


def build_frequencies(data: Path, lives: Sequence[Graph]) -> None:
    in_lives = Counter(
        term for life in lives for term in {t for told in life.tellings.values() for t in told.terms}
    )
    spoken = sum(len(turn.text.split()) for life in lives for turn in life.turns.values())
    for language in LANGUAGES:
        paths = sorted((data / "treebanks" / "train").glob(f"{language}_*"))
        nodes = [node for path in paths for tree in read_treebank(path) for node in tree]
        words = Counter(
            (node.lemma, node.form, node.upos)
            for node in nodes
            if node.upos in CONTENT and node.upos != "PROPN"
        )
        counts: Counter[str] = Counter()
        for word, count in words.items():
            counts[term_of(*word, language)] += count
        rates = {term: 1e6 * count / len(nodes) for term, count in counts.items() if count >= LEAST_COUNT}
        for term, count in in_lives.items():
            if count >= LEAST_LIVES:
                rates[term] = max(rates.get(term, 0.0), 1e6 * count / spoken)
        bands = defaultdict(list)
        for term, rate in sorted(rates.items()):
            if rate >= LEAST_PER_MILLION and term.replace("_", "").isalpha():
                bands[2 ** round(log2(rate))].append(term)
        lines = (
            f'{band} = """\n{textwrap.fill(" ".join(terms), 110)}\n"""\n'
            for band, terms in sorted(bands.items())
        )
        (DATA / language / "frequencies.toml").write_text(HEADER + "".join(lines), encoding="utf-8")
