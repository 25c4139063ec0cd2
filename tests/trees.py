"""A parse from a tree written out by hand, so that a rule's test needs no model."""

from itertools import groupby

import numpy as np

from graphcore.extract.acts import is_question
from graphcore.extract.syntax import Syntax
from graphcore.extract.tagger import STATUSES, FactSpan, Subject, Tags
from graphcore.language.units import find_units
from graphcore.model.parse import ROOT, Parse, Word
from graphcore.model.vectors import WIDTH, pack
from graphcore.time.settings import TimeSettings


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


def tags_of(parse):
    """What a tagger would say that leaves everything to the grammar.

    Each clause but a question is a fact with no likeliest status or subject, and each name is a person's.
    """
    syntax = Syntax(parse, TimeSettings())
    owner = {word.index: clause for clause in syntax.clauses for word in clause.words}
    runs = [[*run] for _, run in groupby(range(len(parse.words)), owner.get)]
    statuses = dict.fromkeys(STATUSES, 1 / len(STATUSES))
    spans = [
        FactSpan(range(run[0], run[-1] + 1), 1.0, 0.5, statuses, event=0.0, new_episode=0.0)
        for run in runs
        if (run[0] not in owner or owner[run[0]].node.index in run)
        and not is_question(syntax.tree, syntax.tree.nodes[run[0]])
    ]
    people = [float(word.upos == "PROPN") for word in parse.words]
    return Tags(spans, [Subject(0.4, 0.3, 0.3)] * len(parse.words), people)
