"""The steps that rebuild the language stage's tables and weights."""

import lzma
from collections.abc import Iterator
from pathlib import Path
from random import Random

import msgspec

from graphcore.language.conjugation import conjugation_path, conjugations
from graphcore.language.files import PARSER
from graphcore.language.morphology import vocabulary_path
from graphcore.model.parse import LANGUAGES, Language
from training.parser.conjugations import build_conjugations
from training.parser.fit import encode, fit
from training.parser.grammar import Grammar
from training.parser.harmonise import training_trees
from training.parser.text import TrainingText, take
from training.parser.trees import Tree
from training.parser.vocabularies import build_vocabulary, lemma_counts, verbs_of
from training.weights import save_weights

SEED = 7

WORDS = 500_000
"""Of each language, in the parser's training set."""
CHAT_IN_TABLES = 40_000


def build_tables(data: Path) -> None:
    treebanks = training_trees(data / "treebanks" / "train")
    for language in LANGUAGES:
        trees = treebanks[language]
        lemmas = lemma_counts(data, language, trees)
        _write_table(conjugation_path(language), build_conjugations(language, verbs_of(lemmas, language)))
        # The grammar conjugates with the new table, and its words then count as common ones.
        conjugations.cache_clear()
        trees = trees + take(Grammar(language, trees, Random(SEED)).sentences(), CHAT_IN_TABLES)
        _write_table(vocabulary_path(language), build_vocabulary(lemmas, trees))


def build_parser(data: Path) -> None:
    *_, network = fit(encode(training_turns(data)), SEED)
    save_weights(PARSER, network.state_dict())


def training_turns(data: Path) -> Iterator[tuple[Tree, Language]]:
    treebanks, extra = (training_trees(data / "treebanks" / folder) for folder in ("train", "extra"))
    if not any(extra.values()):
        raise SystemExit(f"{data} has no treebanks/extra: docs/language.md says what it must hold.")
    random = Random(SEED)
    for language in LANGUAGES:
        text = TrainingText(language, treebanks[language] + extra[language], random)
        yield from ((turn, language) for turn in text.turns(WORDS))


def _write_table(path: Path, table: object) -> None:
    unfinished = path.with_suffix(".unfinished")
    unfinished.write_bytes(lzma.compress(msgspec.json.encode(table, order="deterministic")))
    unfinished.replace(path)
