"""A parse from a tree written out by hand, so that a rule's test needs no model."""

import numpy as np

from graphcore.language.units import find_units
from graphcore.model.parse import ROOT, Parse, Word
from graphcore.model.vectors import WIDTH, pack


def parse_of(language, *sentences):
    """Each sentence has a line a word: form, lemma, tag, head (from 1; 0 is the root), relation, features.

    Returns the text, with a space between words, and its parse.
    """
    words, ranges, offset = [], [], 0
    for sentence in sentences:
        first = len(words)
        for line in sentence.strip().splitlines():
            form, lemma, upos, head, dep, *feats = line.split()
            features = dict(feature.split("=") for feature in feats)
            head = ROOT if head == "0" else first + int(head) - 1
            words.append(Word(form, offset, offset + len(form), lemma, upos, features, head, dep))
            offset += len(form) + 1
        ranges.append((first, len(words)))
    vectors = np.random.default_rng(0).normal(size=(len(words) + 1, WIDTH)) / np.sqrt(WIDTH)
    units = find_units(words, tuple(ranges))
    parse = Parse(
        "by hand", language, tuple(words), tuple(ranges), units, pack(vectors[1:]), pack(vectors[:1])
    )
    return " ".join(word.text for word in words), parse
