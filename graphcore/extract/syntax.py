"""What grammar alone makes of a turn, before its words are linked to entities."""

from graphcore.extract.clauses import find_clauses
from graphcore.extract.predicates import event_named_by
from graphcore.extract.repairs import repair
from graphcore.extract.tree import VERBAL, Tree
from graphcore.model.parse import Parse
from graphcore.time.find import find_times
from graphcore.time.settings import TimeSettings


class Syntax:
    """A turn's tree, with its time expressions and its clauses."""

    def __init__(self, parse: Parse, settings: TimeSettings) -> None:
        self.tree = tree = Tree(parse)
        self.expressions = find_times(parse, settings)
        for expression in self.expressions:
            for node in tree.nodes[expression.start : expression.end]:
                node.timed = True
        anchors = (tree.nodes[time.anchor_word] for time in self.expressions if time.anchor_word is not None)
        self.anchors = {
            word.index
            for word in anchors
            if word.upos in VERBAL or word.kids("cop") or event_named_by(word, tree)
        }
        """The indexes of the words that times count from. Only life events count, and not "after dinner"."""
        repair(tree)
        self.clauses = find_clauses(tree, self.anchors)
