"""What grammar alone makes of a turn, before its words are linked to entities."""

from msgspec.structs import replace

from graphcore.extract.clauses import find_clauses
from graphcore.extract.predicates import event_named_by
from graphcore.extract.slips import Amendment, Slips
from graphcore.extract.tree import CONTENT, VERBAL, Tree
from graphcore.model.parse import Parse
from graphcore.time.find import find_times
from graphcore.time.settings import TimeSettings


class Syntax:
    """A turn's tree, with its time expressions and its clauses."""

    def __init__(self, parse: Parse, settings: TimeSettings) -> None:
        self.tree = tree = Tree(parse)
        self.expressions = find_times(parse, settings)
        slips = Slips(tree, self.expressions)
        self.disowned = slips.disowned
        """The times that it denies, or quotes from what the speaker said before."""
        self.amendments: list[Amendment] = []
        """Those that correct no time of this turn."""
        self._muted: set[int] = set()
        for amendment in slips.amendments:
            if slip := slips.slip_before(amendment):
                self.mute(amendment)
                self.expressions = [
                    replace(one, correction=amendment.right) if one.start == slip.start else one
                    for one in self.expressions
                ]
            else:
                self.amendments.append(amendment)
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
        self.clauses = find_clauses(tree, self.anchors)

    def mute(self, amendment: Amendment) -> None:
        """Take an amendment that has been applied out of the turn, so that it tells of nothing itself."""
        self._muted.update(amendment.words)
        self.expressions = [one for one in self.expressions if one.start not in amendment.words]
        for index in amendment.words:
            self.tree.nodes[index].timed = True

    def is_muted(self, words: range) -> bool:
        """Whether those words have nothing to say but an amendment."""
        rest = (self.tree.nodes[index] for index in words if index not in self._muted)
        return not self._muted.isdisjoint(words) and all(word.upos not in CONTENT for word in rest)
