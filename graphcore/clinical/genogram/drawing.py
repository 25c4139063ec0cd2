"""Draws a genogram as SVG."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise, product
from math import copysign, dist
from textwrap import wrap
from typing import NamedTuple

from markupsafe import Markup

from graphcore.clinic.translations import words
from graphcore.clinical.genogram import legend, symbols
from graphcore.clinical.genogram.layout import GAP, Layout, Parents, lanes
from graphcore.clinical.genogram.records import BONDS, UNIONS, Genogram, Member, Tie
from graphcore.clinical.genogram.symbols import INK, RADIUS, SOFT, TEXT_SIZE, Point, line, tag, text_width
from graphcore.clinical.genogram.wording import describe, health_words, tie_sentence
from graphcore.model.ids import SELF

MARGIN = 20
LINE_HEIGHT = 15
LINE_LENGTH = 16
"""In characters."""
MOST_LINES = 3
"""Of one name or value."""
MOST_ILLNESSES = 3
NARROWEST = 70
LABEL_TOP = RADIUS + 9
LANE = 24
SMALL = 11.5
LEGEND_WIDTH = 640
STEP = 6
"""The distance between the points of a bond's line."""
CELL = 12
"""The side of the squares by which a bond's line keeps clear of symbols and labels."""

Box = tuple[float, float, float, float]
"""Left, top, right, bottom."""


class Line(NamedTuple):
    """One line of a member's label."""

    text: str
    size: float
    colour: str
    weight: str | None = None
    style: str | None = None


def svg(genogram: Genogram, *, with_legend: bool, font: str, link: Callable[[str], str] | None) -> Markup:
    drawing = _Drawing(genogram, link)
    left, top, right, bottom = drawing.bounds()
    content = [*drawing.households(), *drawing.lines, *drawing.bonds, *map(drawing.member, genogram.members)]
    if with_legend:
        right = max(right, left + LEGEND_WIDTH)
        key, bottom = _legend(genogram, left, right, bottom + MARGIN)
        content.append(key)
    left, top = round(left - MARGIN), round(top - MARGIN)
    width, height = round(right + MARGIN - left), round(bottom + MARGIN - top)
    title = words(genogram.language)["genogram"]["tree" if genogram.plain else "title"]
    return tag(
        "svg",
        tag("title", title),
        "" if link else tag("desc", ". ".join(genogram.describe())),
        tag("rect", x=left, y=top, width=width, height=height, fill="#fff"),
        *content,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"{left} {top} {width} {height}",
        width=width,
        height=height,
        role="group" if link else "img",
        lang=genogram.language,
        font_family=font,
        font_size=TEXT_SIZE,
    )


def _legend(genogram: Genogram, left: float, right: float, top: float) -> tuple[Markup, float]:
    """The legend in as many rows as it needs, and where it ends."""
    items, x, y = [line([(left, top), (right, top)], SOFT, width=0.5)], left, top + 8
    for symbol, meaning in legend.legend(genogram):
        width = legend.WIDTH + text_width(meaning, SMALL) + MARGIN
        if x > left and x + width > right:
            x, y = left, y + legend.HEIGHT + 2
        text = tag("text", meaning, x=legend.WIDTH + 4, y=legend.HEIGHT / 2 + 4, font_size=SMALL, fill=INK)
        items.append(tag("g", symbol, text, transform=f"translate({x:.0f} {y:.0f})"))
        x += width
    return tag("g", *items), y + legend.HEIGHT


def _label(genogram: Genogram, member: Member) -> list[Line]:
    texts = words(genogram.language)["genogram"]
    values = health_words(member, genogram.language)
    if len(values) > MOST_ILLNESSES:
        values[MOST_ILLNESSES - 1 :] = [f"+{len(values) - MOST_ILLNESSES + 1}"]
    note = texts["placeholder"] if member.placeholder and not genogram.plain else member.note
    parts = [
        Line(member.name or member.role, TEXT_SIZE, SOFT if member.placeholder else INK, "bold"),
        Line(member.role if member.name else "", SMALL, SOFT),
        Line(member.years, SMALL, INK),
        *(Line(value, SMALL, "#27506f") for value in values),
        Line(note, SMALL, SOFT, style="italic"),
    ]
    return [
        part._replace(text=text)
        for part in parts
        for text in wrap(part.text, LINE_LENGTH, max_lines=MOST_LINES, placeholder="…")
    ]


class _Drawing:
    def __init__(self, genogram: Genogram, link: Callable[[str], str] | None) -> None:
        self._genogram, self._link = genogram, link
        self._labels = {one.id: _label(genogram, one) for one in genogram.members}
        self._widths = {
            member_id: max([NARROWEST, *(text_width(one.text, one.size + bool(one.weight)) for one in label)])
            for member_id, label in self._labels.items()
        }
        self._layout = Layout(genogram, self._widths)
        self._x = self._layout.x
        self._y: dict[str, float] = {}
        self._numbers = {tie: number for number, tie in enumerate(genogram.ties)}
        self._unions = [tie for tie in genogram.ties if tie.kind in UNIONS]
        self._union_y: dict[frozenset[str], float] = {}
        self._bar_y: dict[Parents, float] = {}
        self._bottom = self._place_rows()
        families = self._layout.children
        self.lines = [
            *map(self._siblings_line, families),
            *map(self._union, self._unions),
            *map(self._descent, families),
        ]
        self._boxes = [box for one in genogram.members for box in self._boxes_of(one.id)]
        self._covered = {
            cell
            for left, top, right, bottom in self._boxes
            for cell in product(_cells(left, right), _cells(top, bottom))
        }
        self._paths: list[list[Point]] = []
        self.bonds = [self._bond(tie) for tie in genogram.ties if tie.kind in BONDS]

    def bounds(self) -> Box:
        points = [point for path in self._paths for point in path]
        points += [corner for box in self._boxes for corner in (box[:2], box[2:])]
        xs, ys = zip(*points, strict=True)
        return min(xs), min(ys), max(xs), max(*ys, self._bottom)

    def _place_rows(self) -> float:
        """Give each row, couple's line and siblings' line its height. Returns where the last one ends."""
        y = bottom = 0.0
        for row in self._layout.rows:
            self._y.update(dict.fromkeys(row, y))
            bottom = max(map(self._label_bottom, row))
            unions = [tie for tie in self._unions if self._lowest(tie.people) in row]
            spans = [sorted(self._stem(one, tie.people) for one in tie.people) for tie in unions]
            numbers = lanes([(left + 3, right - 3) for left, right in spans])
            for tie, lane in zip(unions, numbers, strict=True):
                self._union_y[frozenset(tie.people)] = bottom + LANE * (lane + 1)
            bottom += LANE * (max(numbers, default=-1) + 1)
            families = [parents for parents in self._layout.children if self._lowest(parents) in row]
            numbers = lanes([(min(xs), max(xs)) for xs in map(self._reach, families)])
            for parents, lane in zip(families, numbers, strict=True):
                self._bar_y[parents] = bottom + 30 + 11 * lane
            y = bottom + 30 + 11 * max(numbers, default=0) + 34 + RADIUS
        return bottom + 8

    def _lowest(self, people: Sequence[str]) -> str:
        return next(one for row in reversed(self._layout.rows) for one in row if one in people)

    def _label_bottom(self, member_id: str) -> float:
        return self._y[member_id] + LABEL_TOP + LINE_HEIGHT * len(self._labels[member_id])

    def _stem(self, member_id: str, couple: Sequence[str]) -> float:
        """Where someone's line to a partner leaves them. Each of their lines has a place of its own."""
        x = self._x[member_id]
        couples = [tie.people for tie in self._unions if member_id in tie.people]
        if len(couples) == 1 and (member_id,) not in self._layout.children:
            return x
        away = sum(self._x[one] - x for one in couple)
        # The line to the farthest partner is the innermost, so that it passes under the nearer ones.
        farther = sum(sum(self._x[one] - x for one in other) / (away or 1) > 1 for other in couples)
        return x + copysign(11 + 7 * farther, away)

    def _start(self, parents: Parents) -> float:
        """Where the line to their children begins. It drops straight to a child who is all but under it."""
        if len(parents) == 1:
            return self._x[parents[0]]
        x = self._layout.anchor(parents)
        return next((self._x[one] for one in self._layout.children[parents] if abs(self._x[one] - x) < 12), x)

    def _union(self, tie: Tie) -> Markup:
        y, texts = self._union_y[frozenset(tie.people)], words(self._genogram.language)["genogram"]
        (left, left_top), (right, right_top) = sorted(
            (self._stem(one, tie.people), self._label_bottom(one) + 2) for one in tie.people
        )
        points = [(left, left_top), (left, y), (right, y), (right, right_top)]
        middle = self._layout.anchor(tie.people)
        kind = "married" if self._genogram.plain else tie.kind
        mark = symbols.union(points, kind, tie.ended, (max(middle - 16, left + 10), y))
        years = f"{tie.since}–{tie.until}"
        if not (tie.since and tie.until):
            name, year = (tie.kind, tie.since) if tie.since else (tie.ended, tie.until)
            years = texts[f"year_{name}"].format(year=year) if year else ""
        dates = tag("text", years, x=middle, y=y - 9, font_size=10.5, fill=INK, text_anchor="middle")
        return self._linked(tie, points, mark, dates if years else "")

    def _siblings_line(self, parents: Parents) -> Markup:
        xs, y = self._reach(parents), self._bar_y[parents]
        return line([(min(xs), y), (max(xs), y)])

    def _reach(self, parents: Parents) -> list[float]:
        return [self._start(parents), *(self._x[one] for one in self._layout.children[parents])]

    def _descent(self, parents: Parents) -> Markup:
        x, bar = self._start(parents), self._bar_y[parents]
        top = self._union_y.get(frozenset(parents)) or self._label_bottom(parents[0]) + 2
        parts = [symbols.descent(x, top, bar)]
        for child in self._layout.children[parents]:
            tie = next(one for one in self._genogram.ties if one.kind == "parent" and one.people[1] == child)
            at, end = self._x[child], self._y[child]
            parts.append(self._linked(tie, [(at, bar), (at, end)], symbols.descent(at, bar, end)))
        if len(parents) == 1 and not self._genogram.plain:
            parts.append(symbols.unknown_parent(x, bar - 14))
        return Markup().join(parts)

    def _bond(self, tie: Tie) -> Markup:
        """Of several curves between two symbols, take a short one that passes through few others."""
        start, end = ((self._x[one], self._y[one]) for one in tie.people)
        (left, right), (top, bottom) = sorted((start[0], end[0])), sorted((start[1], end[1]))
        xs = (left - 170, left - 100, left, (left + right) / 2, right, right + 100, right + 170)
        ys = (top - 130, top - 95, top - 60, top, (top + bottom) / 2, bottom - 50, bottom)
        used = {(x // CELL, y // CELL) for path in self._paths for x, y in path}

        def cost(control: Point) -> float:
            points = _curve(start, control, end, 24)
            length = sum(dist(*two) for two in pairwise(points))
            free = [one for one in points if min(dist(one, start), dist(one, end)) > RADIUS + 12]
            hidden = sum((x // CELL, y // CELL) in self._covered for x, y in free)
            shared = sum((x // CELL, y // CELL) in used for x, y in free)
            return length * (1 + hidden * 0.8 + shared * 0.1)

        curve = _curve(start, min(product(xs, ys), key=cost), end, int(dist(start, end)) + 50)
        path: list[Point] = []
        for point in (one for one in curve if min(dist(one, start), dist(one, end)) > RADIUS + 5):
            path += [point] * (not path or dist(path[-1], point) >= STEP)
        self._paths.append(path)
        return self._linked(tie, path, symbols.bond(path, tie.kind))

    def _boxes_of(self, member_id: str) -> Iterator[Box]:
        x, y, half, reach = self._x[member_id], self._y[member_id], self._widths[member_id] / 2, RADIUS + 8
        yield x - reach, y - reach, x + reach, y + reach
        yield x - half, y + LABEL_TOP, x + half, self._label_bottom(member_id)

    def households(self) -> Iterator[Markup]:
        """An outline around each run of neighbours who live with the patient, and around nobody else."""
        home = {one.id for one in self._genogram.members if one.at_home}
        for row in self._layout.rows if home else ():
            for is_home, found in groupby(row, key=lambda one: one in home or one == SELF):
                if is_home and (run := list(found)):
                    left = self._x[run[0]] - self._widths[run[0]] / 2 - GAP / 3
                    right = self._x[run[-1]] + self._widths[run[-1]] / 2 + GAP / 3
                    top = self._y[run[0]] - RADIUS - 13
                    yield symbols.household(
                        left, top, right - left, max(map(self._label_bottom, run)) + 4 - top
                    )

    def member(self, member: Member) -> Markup:
        symbol = symbols.person(
            member.sex,
            is_patient=member.id == SELF,
            is_placeholder=member.placeholder,
            is_group=member.group,
            has_died=bool(member.died),
            **legend.health_marks(member),
        )
        label = [
            tag("text", one.text, y=LABEL_TOP + LINE_HEIGHT * number + 11, font_size=one.size,
                fill=one.colour, font_weight=one.weight, font_style=one.style)
            for number, one in enumerate(self._labels[member.id])
        ]  # fmt: skip
        place = f"translate({self._x[member.id]} {self._y[member.id]})"
        # A white edge keeps the words readable where a bond's line has to pass behind them.
        edge = {"stroke": "#fff", "stroke_width": 3, "paint_order": "stroke"} if self.bonds else {}
        drawn = tag("g", symbol, tag("g", *label, **edge), transform=place, text_anchor="middle")
        if not self._link:
            return drawn
        return tag("a", tag("title", describe(self._genogram, member)), drawn, href=self._link(member.id))

    def _linked(self, tie: Tie, path: Sequence[Point], *content: str) -> Markup:
        """The line as a link, wide enough for a finger. The keyboard reaches it through its people."""
        if not self._link:
            return Markup().join(content)
        title, target = tag("title", tie_sentence(self._genogram, tie)), line(path, "transparent", width=14)
        return tag("a", title, target, *content, href=self._link(f"tie-{self._numbers[tie]}"), tabindex=-1)


def _curve(start: Point, control: Point, end: Point, steps: int) -> list[Point]:
    """Points on a quadratic Bézier curve."""
    (ax, ay), (bx, by), (cx, cy) = start, control, end
    weights = (((1 - t) ** 2, 2 * t * (1 - t), t**2) for t in (step / steps for step in range(steps + 1)))
    return [(a * ax + b * bx + c * cx, a * ay + b * by + c * cy) for a, b, c in weights]


def _cells(start: float, end: float) -> range:
    return range(int(start // CELL), int(end // CELL) + 1)
