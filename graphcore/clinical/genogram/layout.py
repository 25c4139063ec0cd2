"""Arranges a genogram: one row for each generation, partners side by side, and children under their parents.

Partners form a block that moves as one. A walk from the patient gives the blocks their order, so that
descents do not cross where that can be avoided. Then each row in turn moves as near as it can to the places
that its relatives pull it to.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from graphcore.clinical.genogram.records import UNIONS, Genogram, Member, Tie
from graphcore.model.ids import SELF

GAP = 16
"""Between neighbours in a row, in pixels."""
SWEEPS = 40

Block = tuple[str, ...]
Parents = tuple[str, ...]


class Layout:
    """Gives each member an `x`. `widths` are those of their labels."""

    def __init__(self, genogram: Genogram, widths: Mapping[str, float]) -> None:
        self._members = {one.id: one for one in genogram.members}
        self._widths = widths
        self._parents: dict[str, Parents] = defaultdict(tuple)
        for parent, child in (tie.people for tie in genogram.ties if tie.kind == "parent"):
            self._parents[child] = tuple(sorted((*self._parents[child], parent)))
        self.children: dict[Parents, list[str]] = defaultdict(list)
        """The children of each parent or pair of parents, the oldest first if all their births were told."""
        for child, parents in self._parents.items():
            self.children[parents].append(child)
        for siblings in self.children.values():
            if all(_birth(self._members[one]) for one in siblings):
                siblings.sort(key=lambda one: _birth(self._members[one]))
        self._partners: dict[str, list[str]] = defaultdict(list)
        for tie in sorted((tie for tie in genogram.ties if tie.kind in UNIONS), key=self._earlier_first):
            one, other = tie.people
            if self._members[one].generation == self._members[other].generation:
                self._partners[one].append(other)
                self._partners[other].append(one)

        self._block_of: dict[str, Block] = {}
        self._placed: set[Parents] = set()
        order = self._walk(SELF)
        for member in genogram.members:
            order += self._walk(member.id)
        by_generation: dict[int, list[Block]] = defaultdict(list)
        for block in order:
            by_generation[self._members[block[0]].generation].append(block)
        self._rows = [by_generation[generation] for generation in sorted(by_generation)]
        self.rows = [[one for block in row for one in block] for row in self._rows]
        """The ids from left to right, the oldest generation first."""
        self.x: dict[str, float] = {}
        self._settle()

    def anchor(self, parents: Parents) -> float:
        """Where the line to their children leaves: between a couple, but clear of anyone who stands there."""
        if len(parents) == 1:
            return self.x[parents[0]]
        left, right = sorted(parents, key=self.x.__getitem__)
        block = self._block_of[left]
        if right in block and (between := block[block.index(left) + 1 : block.index(right)]):
            if len(self._partners[left]) > len(self._partners[right]):
                left = between[-1]
            else:
                right = between[0]
        return (self.x[left] + self.x[right]) / 2

    def _earlier_first(self, union: Tie) -> tuple[bool, str, bool]:
        is_over = union.ended or any(self._members[one].died for one in union.people)
        return not is_over, union.since.lstrip("~"), tuple(sorted(union.people)) not in self.children

    def _block(self, person: str) -> Block:
        """Someone with all their partners, and theirs. A man is on the left, and so are earlier partners."""
        group = [person]
        for one in group:
            group += [other for other in self._partners[one] if other not in group]
        if len(group) == 2:
            sides = {"male": 0, "unknown": 1, "female": 2}
            return tuple(sorted(group, key=lambda one: sides[self._members[one].sex]))
        row = [max(group, key=lambda one: len(self._partners[one]))]
        waiting = list(row)
        for one in waiting:
            new = [other for other in self._partners[one] if other not in row]
            at = row.index(one)
            before = (len(new) + 1) // 2 if len(row) == 1 else len(new) * (at < len(row) / 2)
            row[at : at + 1] = [*new[:before], one, *new[before:]]
            waiting += new
        return tuple(row)

    def _walk(self, person: str, through: Parents = (), inner: Sequence[Block] = ()) -> list[Block]:
        """The blocks that can be reached from someone, from left to right whatever their rows.

        `inner` are those already found among the children of `through`, from whom the walk came up.
        """
        if person in self._block_of:
            return list(inner)
        block = self._block(person)
        self._block_of.update(dict.fromkeys(block, block))
        order = [block]
        families = [parents for parents in self.children if parents[0] in block or parents == through]
        for parents in sorted(
            families, key=lambda two: fmean(block.index(one) for one in two if one in block)
        ):
            if parents == through:
                order += inner
            elif parents not in self._placed:
                self._placed.add(parents)
                order += [found for child in self.children[parents] for found in self._walk(child)]
        rising = [one for one in block if self._parents.get(one) and self._parents[one] not in self._placed]
        with_family = [block.index(one) for one in block if self._parents.get(one)]
        has_in_laws = len(with_family) > 1
        middle = fmean(with_family) if has_in_laws else (len(block) - 1) / 2
        for one in sorted(rising, key=lambda one: one != person):
            if (parents := self._parents[one]) in self._placed:
                continue
            self._placed.add(parents)
            siblings, is_left = self.children[parents], block.index(one) <= middle
            # Siblings stand on the far side from a partner who has a family too.
            keeps_order = not has_in_laws and (
                len(block) == 1 or all(_birth(self._members[s]) for s in siblings)
            )
            cut = siblings.index(one) if keeps_order else len(siblings) * is_left
            before, after = (
                [found for sibling in part for found in self._walk(sibling)]
                for part in (siblings[:cut], siblings[cut:])
            )
            if one == person or not has_in_laws:
                order = self._walk(parents[0], parents, [*before, *order, *after])
            else:
                theirs = self._walk(parents[0], parents, [*before, *after])
                order = [*theirs, *order] if is_left else [*order, *theirs]
        return order

    def _settle(self) -> None:
        for row in self._rows:
            self._place(row, [(0.0, 1.0)] * len(row))
        for _ in range(SWEEPS):
            for row in (*self._rows, *reversed(self._rows)):
                self._place(row, [self._pull(block) for block in row])
        for parents, children in sorted(
            self.children.items(), key=lambda one: self._members[one[1][0]].generation
        ):
            # An only child who is all but under the line goes right under it.
            if len(children) == 1 and abs(shift := self.anchor(parents) - self.x[children[0]]) < GAP / 4:
                self.x.update({one: self.x[one] + shift for one in self._block_of[children[0]]})
        left = min(self.x[one] - self._widths[one] / 2 for one in self.x)
        self.x = {one: round(x - left, 1) for one, x in self.x.items()}

    def _pull(self, block: Block) -> tuple[float, float]:
        """Where the block's left edge would best be, and how much that matters."""
        shifts = []
        for parents, children in self.children.items():
            if parents[0] in block:
                xs = [self.x[one] for one in children]
                shifts.append((min(xs) + max(xs)) / 2 - self.anchor(parents))
            shifts += [self.anchor(parents) - self.x[one] for one in children if one in block]
        if not shifts:
            return self.x[SELF] - self._widths[SELF] / 2, 0.001
        return self.x[block[0]] - self._widths[block[0]] / 2 + fmean(shifts), len(shifts)

    def _place(self, row: Sequence[Block], wanted: Sequence[tuple[float, float]]) -> None:
        """Put the blocks as near as their order allows to where they are wanted: pool adjacent violators."""
        pools: list[tuple[float, float, list[str], float]] = []
        for block, (left, weight) in zip(row, wanted, strict=True):
            people, width = list(block), sum(self._widths[one] + GAP for one in block)
            while pools and pools[-1][0] + pools[-1][3] > left:
                other_left, other_weight, others, other_width = pools.pop()
                left = (other_left * other_weight + (left - other_width) * weight) / (other_weight + weight)
                weight, people, width = weight + other_weight, others + people, width + other_width
            pools.append((left, weight, people, width))
        for left, _, people, _ in pools:
            for one in people:
                self.x[one] = left + self._widths[one] / 2
                left += self._widths[one] + GAP


def _birth(member: Member) -> str:
    """The year of birth, or nothing."""
    digits = "".join(filter(str.isdecimal, member.years))
    return digits[:4] if member.born else ""


def lanes(spans: Sequence[tuple[float, float]]) -> list[int]:
    """A lane for each horizontal line, so that no two in a lane touch. The short ones get the first lanes."""
    found: dict[int, int] = {}
    for number in sorted(range(len(spans)), key=lambda one: spans[one][1] - spans[one][0]):
        left, right = spans[number]
        taken = {
            lane for one, lane in found.items() if spans[one][0] < right + 6 and left - 6 < spans[one][1]
        }
        found[number] = min(set(range(len(spans))) - taken)
    return [found[number] for number in range(len(spans))]
