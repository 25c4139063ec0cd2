"""Measures the parser on held-out treebanks, beside spaCy's pipelines.

    python -m benchmarks.accuracy.parser --data DIR [--spacy it=it_core_news_md --spacy es=es_core_news_md]

Every parser gets each sentence as raw text. Its words are matched to the treebank's written words by
offset, so "dirmi" and "del" count as one word for all, and arcs inside such a word are not scored.
"""

import argparse
import statistics
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import cast

import spacy

from graphcore.language.analyser import Analyser, load_analyser
from graphcore.language.other_parsers import from_spacy
from graphcore.language.settings import LanguageSettings
from graphcore.model.parse import ROOT, Language, Word
from graphcore.model.text import fold
from training.parser.trees import Node, Tree, base_label, clone, read_treebank, without, written

Parser = Callable[[str], Sequence[Word]]

ARGUMENTS = ("nsubj", "obj", "obl")
FIGURES = ("LAS", "UPOS", "Person", "Argument F1", "First person: recall", "precision")
VERBS = ("VERB", "AUX")
TIMED_TURN = (
    "Ieri sera ho litigato di nuovo con mia madre perché parla sempre male di me, "
    "e poi non sono riuscita a dormire fino alle quattro del mattino di oggi."
)


def stripped(tree: Tree) -> Tree:
    """Lower case, with no punctuation, apostrophes or accents."""
    tree = clone(tree)
    for node in tree:
        form = fold(node.form)
        node.space |= node.upos == "PUNCT" or form.endswith("'")
        node.form = form.replace("'", "")
    return without(tree, [node for node in tree if node.upos == "PUNCT" or not node.form])


def compare(tree: Tree, parse: Parser) -> Counter[str]:
    text, spans = written(tree)
    starts: list[int] = []
    for node, (start, _) in zip(tree, spans, strict=True):
        starts.append(starts[-1] if node.enclitic and starts else start)
    place = dict(zip(tree, starts, strict=True))
    at = {offset: start for start, span in zip(starts, spans, strict=True) for offset in range(*span)}
    words = parse(text)
    found = [at.get(word.start) for word in words]

    gold_arcs = {
        (place[node], place[node.head], base_label(node))
        for node in tree
        if node.head and base_label(node) in ARGUMENTS and place[node] != place[node.head]
    }
    arcs = {
        (start, found[word.head], label)
        for start, word in zip(found, words, strict=True)
        if word.head != ROOT
        and (label := word.dep.partition(":")[0]) in ARGUMENTS
        and start != found[word.head]
    }
    gold_verbs = {
        (place[node], node.lemma.lower())
        for node in tree
        if node.upos in VERBS and node.feats.get("Person") == "1"
    }
    verbs = {
        (start, word.lemma.lower().partition(" ")[0])
        for start, word in zip(found, words, strict=True)
        if word.upos in VERBS and word.feats.get("Person") == "1"
    }
    return _word_counts(place, words, found) + Counter(
        right_arcs=len(arcs & gold_arcs),
        arcs=len(arcs) + len(gold_arcs),
        right_verbs=len(verbs & gold_verbs),
        gold_verbs=len(gold_verbs),
        verbs=len(verbs),
    )


def _word_counts(place: dict[Node, int], words: Sequence[Word], found: list[int | None]) -> Counter[str]:
    """Count the words with the right head and label, the right part of speech, and the right person."""
    first_at = dict(reversed(list(zip(found, words, strict=True))))
    counts: Counter[str] = Counter()
    for node, start in place.items():
        if node.upos == "PUNCT" or node.enclitic:
            continue
        person = node.feats.get("Person") if node.upos in VERBS else None
        counts.update(words=1, persons=int(person is not None))
        if word := first_at.get(start):
            head = None if word.head == ROOT else found[word.head]
            attached = head == (place[node.head] if node.head else None)
            counts["right_attachments"] += attached and word.dep.partition(":")[0] == base_label(node)
            counts["right_tags"] += word.upos == node.upos
            counts["right_persons"] += person is not None and word.feats.get("Person") == person
    return counts


def measure(trees: list[Tree], parse: Parser) -> list[float]:
    """Return the figures that `FIGURES` names."""
    total = sum((compare(tree, parse) for tree in trees if tree), Counter[str]())
    return [
        total["right_attachments"] / total["words"],
        total["right_tags"] / total["words"],
        total["right_persons"] / total["persons"],
        2 * total["right_arcs"] / total["arcs"],
        total["right_verbs"] / total["gold_verbs"],
        total["right_verbs"] / max(1, total["verbs"]),
    ]


def _own(analyser: Analyser, language: Language, text: str) -> Sequence[Word]:
    return analyser.parse(text, language).words


def _spacy(pipeline: spacy.language.Language, text: str) -> Sequence[Word]:
    return from_spacy(pipeline(text))[0]


def _milliseconds(analyser: Analyser) -> float:
    times = []
    for _ in range(200):
        began = time.perf_counter()
        analyser.parse(TIMED_TURN)
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True, help="the folder that holds treebanks/eval")
    options.add_argument("--spacy", action="append", default=[], metavar="LANGUAGE=PIPELINE")
    given = options.parse_args()
    rivals = dict(entry.split("=", 1) for entry in given.spacy)
    analyser = load_analyser(LanguageSettings())

    print("| Treebank | Parser | Text |", " | ".join(FIGURES), "|")
    print("|---" * (3 + len(FIGURES)) + "|")
    for path in sorted((given.data / "treebanks" / "eval").glob("*.conllu.xz")):
        language, trees = cast(Language, path.name[:2]), read_treebank(path)
        parsers: dict[str, Parser] = {"Lifeweave": partial(_own, analyser, language)}
        if language in rivals:
            parsers["spaCy"] = partial(_spacy, spacy.load(rivals[language], exclude=["ner"]))
        for name, parse in parsers.items():
            for style, texts in (("as written", trees), ("stripped", [stripped(tree) for tree in trees])):
                figures = (f"{figure:.3f}" for figure in measure(texts, parse))
                print("|", " | ".join((path.name.partition(".")[0], name, style, *figures)), "|", flush=True)
    print(f"\nA turn of 36 subwords takes {_milliseconds(analyser):.1f} ms (median).")


if __name__ == "__main__":
    main()
