"""Lines behind a margin, for a tree or a timeline. Rich's own take a second to lay out a long life."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.console import Console, ConsoleOptions
from rich.segment import Segment
from rich.style import Style

from graphcore.cli.terminal import printable

NARROWEST = 20
SEPARATOR = " · "


class Item(NamedTuple):
    text: str
    style: str = ""
    margin: str = ""
    margin_below: str = ""
    """Before each line but the first."""
    margin_style: str = ""
    marks: Sequence[tuple[str, str]] = ()
    """A few words after the text, each with its style."""
    notes: Sequence[str] = ()
    """Lines below it. They hold ids, and so are never folded."""


@dataclass(frozen=True)
class Outline:
    items: Sequence[Item]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        for item in self.items:
            margin = item.margin
            for line in _lines(item, max(NARROWEST, options.max_width - len(margin))):
                yield Segment(margin, Style.parse(item.margin_style))
                for text, style in line:
                    yield Segment(text, Style.parse(style))
                yield Segment.line()
                margin = item.margin_below


def _lines(item: Item, width: int) -> Iterator[list[tuple[str, str]]]:
    text = printable(item.text)
    *folded, last = textwrap.wrap(text, width) or [""] if len(text) > width else [text]
    for words in folded:
        yield [(words, item.style)]
    line = [(last, item.style)]
    for mark in item.marks:
        if sum(len(words) for words, _ in (*line, mark)) + len(SEPARATOR) > width:
            yield line
            line = [mark]
        else:
            line += [(SEPARATOR, ""), mark]
    yield line
    for note in item.notes:
        yield [(printable(note), "dim")]
