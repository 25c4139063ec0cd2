"""Whole sentences that the words around them make unreal: a dream being told, a joke taken back."""

from msgspec.structs import replace

from graphcore.extract.reading import Reading
from graphcore.extract.statements import Statement
from graphcore.extract.tree import Node


def unreal_in_context(statements: list[Statement], reading: Reading) -> list[Statement]:
    dreamt, joked = _dreamt(reading), _joked(reading)
    found = []
    for statement in statements:
        node, stance = statement.clause.node, statement.stance
        if node.index in dreamt and not statement.times:
            stance = replace(stance, modality="dream")
        elif node.unit in joked:
            stance = stance.under("possibility")
        if "joking" not in node.cues:
            found.append(replace(statement, stance=stance))
    return found


def _dreamt(reading: Reading) -> range:
    """ "I had a nightmare. Dad died…": from the sentence after, until the dreamer wakes."""
    tree = reading.tree
    for clause in reading.told:
        stance = reading.stances.of(clause)
        one_dream = all(
            noun.feat("Number") != "Plur" for noun in clause.node.kids("obj", "nsubj") if noun.upos == "NOUN"
        )
        dreams = (
            clause.frame == "dream" and not clause.copular and clause.node.lemma not in tree.grammar.imagining
        )
        if (
            dreams
            and one_dream
            and stance.tense == "past"
            and stance.status == "happened"
            and not clause.complements
        ):
            start = tree.parse.units[clause.node.unit][1]
            waking = (node for node in tree.nodes[start:] if "waking" in node.cues)
            return range(start, next((tree.parse.units[node.unit][0] for node in waking), len(tree.nodes)))
    return range(0)


def _joked(reading: Reading) -> set[int]:
    """The units of the sentence before a "just kidding", and of its own."""
    nodes = reading.tree.nodes
    jokes = [node for node in nodes if "joking" in node.cues and _stands_apart(node, reading)]
    return {node.unit for joke in jokes for node in nodes[: joke.index] if node.sentence >= joke.sentence - 1}


def _stands_apart(node: Node, reading: Reading) -> bool:
    """ "Scherzo" takes back; "uno scherzo di mio fratello" does not."""
    return all(
        "joking" in word.cues or word.upos in ("PUNCT", "INTJ", "SYM")
        for word in reading.tree.unit(node.unit)
    )
