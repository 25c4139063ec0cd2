"""Direct speech: which clauses are quoted, and by which verb of saying."""

from bisect import bisect_left, bisect_right

from graphcore.extract.clauses import Clause
from graphcore.extract.tree import NOMINAL, Node, Tree

_CLOSING = {'"': '"”', "“": '”"', "«": "»", "‘": "’'", "'": "'’", "``": "''"}


def find_quotes(tree: Tree, clauses: list[Clause]) -> dict[Clause, Clause | None]:
    """Each quoted clause, with the clause that quotes it if there is one."""
    quoted: dict[Clause, Clause | None] = {}
    for start, end in _quoted_ranges(tree):
        opening, closing = tree.nodes[start], tree.nodes[min(end, len(tree.nodes) - 1)]
        first = bisect_left(clauses, opening.sentence - 1, key=_sentence)
        near = clauses[first : bisect_right(clauses, closing.sentence + 1, key=_sentence)]
        inside = [clause for clause in near if start < clause.node.index < end]
        if any(clause.finite for clause in inside):
            outside = [clause for clause in near if not start < clause.node.index < end]
            quoter = _nearest_saying(outside, opening, closing)
            quoted.update(dict.fromkeys(inside, quoter))
    for place, clause in enumerate(clauses):
        if clause.frame == "say" and clause not in quoted:
            for said in _after_colon(clause, clauses[place + 1 :]):
                quoted.setdefault(said, clause)
    return quoted


def attribution(clause: Clause) -> Node | None:
    """The noun that names the clause's source: "according to my SISTER"."""
    nouns = (word for word in clause.words if word.upos in NOMINAL and word is not clause.node)
    return next(
        (noun for noun in nouns if any("attribution" in case.cues for case in noun.kids("case", "mark"))),
        None,
    )


def trailing_saying(clause: Clause) -> Clause | None:
    """The clause of saying that follows what was said: "I am lazy, SHE SAID"."""
    asides = (child for child in clause.children if child.link == "main" and child.frame == "say")
    return next(
        (aside for aside in asides if not (aside.complements or aside.node.kids("obj", "obl", "cc"))), None
    )


def _quoted_ranges(tree: Tree) -> list[tuple[int, int]]:
    ranges = []
    opening: Node | None = None
    for node in tree.nodes:
        text, following = node.word.text, tree.after(node)
        spaced = node.index == 0 or tree.nodes[node.index - 1].word.end < node.word.start
        # A lone apostrophe opens a quotation only after a space, and closes one only against a word.
        if (
            opening
            and text in _CLOSING[opening.word.text]
            and not (text in "'’" and (spaced or node.rel == "case"))
        ):
            ranges.append((opening.index, node.index))
            opening = None
        elif not opening and text in _CLOSING and following and (text not in "'‘" or spaced):
            opening = node
    if opening and opening.word.text not in "'‘":
        ranges.append((opening.index, tree.parse.sentences[tree.nodes[opening.index + 1].sentence][1]))
    return ranges


def _sentence(clause: Clause) -> int:
    return clause.node.sentence


def _nearest_saying(near: list[Clause], opening: Node, closing: Node) -> Clause | None:
    def distance(clause: Clause) -> int:
        return min(abs(clause.node.index - mark.index) for mark in (opening, closing))

    saying = [clause for clause in near if clause.frame in ("say", "think", "wonder", "direct", "intend")]
    leading = [
        clause
        for clause in near
        if clause.node.sentence == opening.sentence and clause.node.index < opening.index
    ]
    return min(saying, key=distance) if saying else next(reversed(leading), None)


def _after_colon(saying: Clause, later: list[Clause]) -> list[Clause]:
    if not later:
        return []
    between = saying.tree.nodes[saying.node.index : later[0].node.index]
    if not any(word.form == ":" for word in between):
        return []
    return later[: bisect_right(later, _sentence(later[0]), key=_sentence)]
