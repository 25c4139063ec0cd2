from itertools import pairwise, product

import numpy as np
import pytest

from graphcore.language.decode import best_forest, best_labels
from graphcore.language.scheme import LABELS
from tests.trees import parse_of


def sentence_starts(heads):
    """None unless the heads make projective trees side by side."""
    chains = []
    for word in range(len(heads)):
        chain = [word]
        while heads[chain[-1]] not in chain:
            chain.append(heads[chain[-1]])
        if heads[chain[-1]] != chain[-1]:
            return None
        chains.append(chain)
    for word, head in enumerate(heads):
        if any(head not in chains[between] for between in range(min(word, head), max(word, head))):
            return None
    return [0, *(word + 1 for word, (one, other) in enumerate(pairwise(chains)) if one[-1] != other[-1])]


@pytest.mark.parametrize("seed", range(8))
def test_the_forest_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    arcs, opening = random.normal(size=(5, 5)).astype("f"), random.normal(size=5).astype("f")
    forests = [(list(heads), sentence_starts(heads)) for heads in product(range(5), repeat=5)]
    best = max(
        (forest for forest in forests if forest[1]),
        key=lambda forest: arcs[range(5), forest[0]].sum() + opening[forest[1]].sum(),
    )
    assert best_forest(arcs, opening) == best


def test_a_verb_has_one_subject():
    scores = np.zeros((3, len(LABELS)), "f")
    scores[0, LABELS.index("nsubj")] = 9
    scores[2, [LABELS.index("nsubj"), LABELS.index("obj")]] = 5, 4
    assert best_labels(scores, [1, 1, 1], [False] * 3) == ["nsubj", "root", "obj"]


def test_units_are_main_clauses_and_asides():
    _, parse = parse_of(
        "en",
        """
        hi hi INTJ 4 discourse
        , , PUNCT 1 punct
        I I PRON 4 nsubj
        cried cry VERB 0 root
        because because SCONJ 7 mark
        he he PRON 7 nsubj
        left leave VERB 4 advcl
        but but CCONJ 10 cc
        I I PRON 10 nsubj
        bought buy VERB 4 conj
        tea tea NOUN 10 obj
        and and CCONJ 13 cc
        cake cake NOUN 11 conj
        """,
    )
    units = [" ".join(word.text for word in parse.words[first:end]) for first, end in parse.units]
    assert units == ["hi ,", "I cried because he left", "but I bought tea and cake"]
