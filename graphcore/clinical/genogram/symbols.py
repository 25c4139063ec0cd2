"""The notation: each symbol and line as SVG. The drawing and its legend are both made of these.

Only presentation attributes are used, so the result needs no style sheet and any renderer can show it.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import hypot
from unicodedata import east_asian_width

from markupsafe import Markup

from graphcore.clinical.genogram.records import Ending, Sex, TieKind

INK, SOFT, GREEN, RED, BLUE, AMBER, HOME = (
    "#22302d", "#56625e", "#1b7a4a", "#a32a1f", "#6f94b8", "#e2b45a", "#f3f7ee",
)  # fmt: skip
RADIUS = 18
TEXT_SIZE = 13

Point = tuple[float, float]

_DASHES: dict[str, str] = {"partners": "7 4", "couple": "1.5 3.5", "distant": "2 5"}


def tag(name: str, *content: str, **attributes: object) -> Markup:
    """An element. Its content and attributes are escaped, and an attribute that is None is left out."""
    given = (
        Markup(' {}="{}"').format(
            key.rstrip("_").replace("_", "-"), round(value, 1) if isinstance(value, float) else value
        )
        for key, value in attributes.items()
        if value is not None
    )
    return Markup("<{0}{1}>{2}</{0}>").format(
        name, Markup().join(given), Markup().join(map(_printable, content))
    )


def _printable(content: str) -> str:
    """XML cannot hold control characters."""
    return content if isinstance(content, Markup) else "".join(c if c.isprintable() else " " for c in content)


def text_width(text: str, size: float = TEXT_SIZE) -> float:
    """An estimate that is enough for the wider sans-serif fonts."""
    return size * sum(
        1
        if east_asian_width(c) in "WF" or c in "mwMW"
        else 0.34
        if c in " iljtfr.,'’()"
        else 0.72
        if c.isupper()
        else 0.61
        for c in text
    )


def line(points: Sequence[Point], colour: str = INK, dashes: str | None = None, width: float = 1.5) -> Markup:
    return tag(
        "polyline",
        points=_listed(points),
        fill="none",
        stroke=colour,
        stroke_width=width,
        stroke_dasharray=dashes,
    )


def _listed(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def person(
    sex: Sex,
    *,
    is_patient: bool = False,
    is_placeholder: bool = False,
    is_group: bool = False,
    has_died: bool = False,
    is_ill: bool = False,
    uses_substance: bool = False,
) -> Markup:
    """A symbol around the origin: a square for a man, a circle for a woman, and otherwise a diamond."""
    stroke = {"stroke": SOFT if is_placeholder else INK, "stroke_width": 1.5}
    parts = [tag("g", _outline(sex, RADIUS, fill="#fff", **stroke), transform="translate(6 -4)")] * is_group
    parts.append(_outline(sex, RADIUS, fill="#fff"))
    if is_ill:
        parts.append(tag("g", _lower_half(sex, BLUE), transform="rotate(90)"))
    if uses_substance:
        parts.append(_lower_half(sex, AMBER))
    parts.append(
        _outline(sex, RADIUS, fill="none", stroke_dasharray="3 3" if is_placeholder else None, **stroke)
    )
    if is_patient:
        parts.append(_outline(sex, RADIUS + 4, fill="none", **stroke))
    if has_died:
        reach = RADIUS * {"male": 1, "female": 0.71, "unknown": 0.6}[sex]
        parts += [line([(-reach, -side), (reach, side)]) for side in (reach, -reach)]
    return Markup().join(parts)


def _outline(sex: Sex, radius: float, **style: object) -> Markup:
    if sex == "female":
        return tag("circle", r=radius, **style)
    if sex == "male":
        return tag("rect", x=-radius, y=-radius, width=2 * radius, height=2 * radius, **style)
    tip = radius * 1.2
    return tag("polygon", points=_listed([(0, -tip), (tip, 0), (0, tip), (-tip, 0)]), **style)


def _lower_half(sex: Sex, colour: str) -> Markup:
    r, tip = RADIUS, RADIUS * 1.2
    paths = {
        "female": f"M{-r} 0A{r} {r} 0 0 0 {r} 0Z",
        "male": f"M{-r} 0V{r}H{r}V0Z",
        "unknown": f"M{-tip:.1f} 0L0 {tip:.1f}L{tip:.1f} 0Z",
    }
    return tag("path", d=paths[sex], fill=colour, fill_opacity="0.85")


def union(points: Sequence[Point], kind: TieKind, ended: Ending | None, slash_at: Point) -> Markup:
    """A couple's line, with one slash for a separation and two for a divorce."""
    x, y = slash_at
    offsets = {None: (), "separated": (0,), "divorced": (-3, 3)}[ended]
    slashes = (line([(x + one - 4, y + 7), (x + one + 4, y - 7)], width=2) for one in offsets)
    return Markup().join((line(points, dashes=_DASHES.get(kind)), *slashes))


def descent(x: float, top: float, bottom: float) -> Markup:
    """A line downwards. It cuts a gap in any line that it crosses, so that the two do not seem to meet."""
    return line([(x, top + 4), (x, bottom - 4)], "#fff", width=7) + line([(x, top), (x, bottom)])


def unknown_parent(x: float, y: float) -> Markup:
    """The mark on the line of children whose other parent was not told."""
    ring = tag("circle", cx=x, cy=y, r=7, fill="#fff", stroke=SOFT, stroke_dasharray="2 2")
    return ring + tag("text", "?", x=x, y=y + 4, font_size=11, text_anchor="middle", fill=INK)


def household(x: float, y: float, width: float, height: float) -> Markup:
    return tag(
        "rect", x=x, y=y, width=width, height=height, rx=14, fill=HOME, stroke=SOFT, stroke_dasharray="6 3"
    )


def bond(path: Sequence[Point], kind: TieKind) -> Markup:
    """Two lines for closeness, a zigzag for conflict, dots for distance, and a broken line for a cut-off."""
    if kind == "close":
        return Markup().join(line(_beside(path, [side] * len(path)), GREEN) for side in (-2.2, 2.2))
    if kind == "conflict":
        return line(_beside(path, [4 if number % 2 else -4 for number in range(len(path))]), RED)
    if kind == "distant":
        return line(path, SOFT, _DASHES[kind], 2)
    middle = len(path) // 2
    left, right = (_beside(path, [side] * len(path)) for side in (-7, 7))
    bars = ([left[one], right[one]] for one in (middle - 1, middle + 1))
    return Markup().join(line(part, RED) for part in (path[:middle], path[middle + 1 :], *bars))


def _beside(path: Sequence[Point], distances: Sequence[float]) -> list[Point]:
    """Each point, moved so far to one side of the path."""
    steps = [(bx - ax, by - ay) for (ax, ay), (bx, by) in pairwise(path)]
    return [
        (x - dy * distance / (hypot(dx, dy) or 1), y + dx * distance / (hypot(dx, dy) or 1))
        for (x, y), (dx, dy), distance in zip(path, [*steps, steps[-1]], distances, strict=True)
    ]
