"""Word documents, which are read as the text that they show once tracked changes are accepted."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from graphcore.formats.text import read_text
from graphcore.formats.transcript import ImportOptions, Transcript
from graphcore.formats.unpacking import read_as, repacked
from graphcore.formats.words import without_notices

# Teams opens a paragraph with the speaker, after the cue's times or before its start.
TEAMS_HEAD = re.compile(
    r"\s*(?:[\d:.]+ --> [\d:.]+\n(?P<after>.{1,60})|(?P<before>\S.{0,60}?)\s{2,}\d+:[\d:]+) *\n"
)

WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
PARAGRAPH, ROW, CELL = f"{WORD}p", f"{WORD}tr", f"{WORD}tc"
SHOWN = {WORD + tag for tag in ("t", "tab", "ptab", "br", "cr", "noBreakHyphen")}
UNSEEN = {WORD + tag for tag in ("del", "moveFrom", "pPr", "rPr")}
ALTERNATIVES = "{http://schemas.openxmlformats.org/markup-compatibility/2006}AlternateContent"


def read_document(data: bytes, options: ImportOptions) -> Transcript:
    import docx

    with read_as("Word document (.docx)"):
        body = docx.Document(repacked(data)).element.body
        text = "\n\n".join(map(_block, _outermost(body, PARAGRAPH, ROW)))
    return read_text(text, options)


def _block(block: Any) -> str:
    """A table's row has tabs between its cells."""
    if block.tag == ROW:
        return "\t".join(_text(cell).strip() for cell in _outermost(block, CELL))
    return _text([block])


def _outermost(element: Any, *tags: str) -> Iterator[Any]:
    for child in _seen(element):
        yield from [child] if child.tag in tags else _outermost(child, *tags)


def _seen(element: Any) -> Iterable[Any]:
    """Word stores a text box or an emoji twice, the last time in a form that any program can read."""
    children = element[-1:] if element.tag == ALTERNATIVES else element
    return (child for child in children if child.tag not in UNSEEN)


def _text(elements: Iterable[Any]) -> str:
    """A line a paragraph. Those of a text box follow the one that holds it."""
    paragraphs: list[list[str]] = []

    def gather(element: Any, pieces: list[str]) -> None:
        if element.tag in SHOWN:
            pieces.append(str(element))
            return
        if element.tag == PARAGRAPH:
            paragraphs.append(pieces := [])
        for child in _seen(element):
            gather(child, pieces)

    for element in elements:
        gather(element, [])
    return "\n".join(_line("".join(pieces)) for pieces in paragraphs)


def _line(paragraph: str) -> str:
    if head := TEAMS_HEAD.match(paragraph):
        name = (head["after"] or head["before"]).replace(",", "")
        return f"{name}\t{paragraph[head.end() :]}"
    return without_notices(paragraph, "meeting_notices")
