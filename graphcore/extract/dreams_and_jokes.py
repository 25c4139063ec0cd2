"""Marks whole sentences as hypothetical when they are part of a dream, or are taken back as a joke."""

from typing import NamedTuple

from msgspec.structs import replace

from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.statements import Statement
from graphcore.extract.tree import Node, Tree
from graphcore.model.parse import Parse


class AdjacentParts(NamedTuple):
    """The context of one part of a turn that changes language, since each part is extracted separately."""

    in_dream: bool = False
    """The part before ended while a dream was being told."""
    following: Parse | None = None
    """The parse of the next part, which may open with "just kidding"."""


NO_ADJACENT_PARTS = AdjacentParts()


def mark_dreams_and_jokes(
    statements: list[Statement], analysis: TurnAnalysis, adjacent: AdjacentParts
) -> list[Statement]:
    """Give dreamt and joked statements their modality, and drop the "just kidding" itself."""
    dream, joked = _dream(analysis, adjacent), _joked(analysis.tree, adjacent.following)
    found = []
    for statement in statements:
        node, stance = statement.clause.node, statement.stance
        if dream and node.index in dream.words and not statement.times:
            stance = replace(stance, modality="dream")
        elif node.unit in joked:
            stance = stance.under("possibility")
        if "joking" not in node.cues:
            found.append(replace(statement, stance=stance))
    return found


def ends_in_dream(analysis: TurnAnalysis, adjacent: AdjacentParts) -> bool:
    """Whether this part ends inside a dream, which the next part then continues."""
    dream = _dream(analysis, adjacent) if adjacent.following else None
    return dream is not None and not dream.wakes


class _Dream(NamedTuple):
    words: range
    wakes: bool


def _dream(analysis: TurnAnalysis, adjacent: AdjacentParts) -> _Dream | None:
    """The words that tell a dream: from the unit after "I had a nightmare" until the dreamer wakes."""
    tree = analysis.tree
    if adjacent.in_dream:
        return _until_waking(tree, 0)
    for clause in analysis.content_clauses:
        stance = analysis.stances.of(clause)
        # "I had nightmares" tells of no one dream, and "I dreamt that I fell" holds its own.
        several = any(noun.feat("Number") == "Plur" for noun in clause.node.kids("obj"))
        dreams = clause.frame == "dream" and clause.node.lemma not in tree.grammar.imagining
        if (
            dreams
            and (stance.tense, stance.status) == ("past", "happened")
            and not (several or clause.complements)
        ):
            return _until_waking(tree, tree.parse.units[clause.node.unit][1])
    return None


def _until_waking(tree: Tree, start: int) -> _Dream:
    waking = next((node for node in tree.nodes[start:] if "waking" in node.cues), None)
    end = tree.parse.units[waking.unit][0] if waking else len(tree.nodes)
    return _Dream(range(start, end), wakes=waking is not None)


def _joked(tree: Tree, following: Parse | None) -> set[int]:
    """The units that a "just kidding" takes back: those before it in its sentence and the previous one."""
    nodes = tree.nodes
    units = {
        node.unit
        for joke in _jokes(tree)
        for node in nodes[: joke.index]
        if node.sentence >= joke.sentence - 1
    }
    if following and any(joke.sentence == 0 for joke in _jokes(Tree(following))):
        units |= {node.unit for node in nodes if node.sentence == nodes[-1].sentence}
    return units


def _jokes(tree: Tree) -> list[Node]:
    return [node for node in tree.nodes if "joking" in node.cues and _stands_apart(node, tree)]


def _stands_apart(node: Node, tree: Tree) -> bool:
    """Whether the cue is all of its unit: "scherzo", but not "uno scherzo di mio fratello"."""
    return all(
        "joking" in word.cues or word.upos in ("PUNCT", "INTJ", "SYM") for word in tree.unit(node.unit)
    )
