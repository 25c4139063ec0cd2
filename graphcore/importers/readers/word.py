"""Word documents, which are read as the text that they show once tracked changes are accepted."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from msgspec.structs import replace

from graphcore.importers.decoding import read_as, repacked
from graphcore.importers.lines import text_lines
from graphcore.importers.readers.text import read_text
from graphcore.importers.titles import take_margins
from graphcore.importers.transcript import ImportOptions, Transcript

MARGINS = ("/header", "/footer", "/footnotes", "/endnotes", "/comments")
"""How the types of the parts that lie outside the body end."""

WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
PARAGRAPH, ROW, CELL = f"{WORD}p", f"{WORD}tr", f"{WORD}tc"
SHOWN = {WORD + tag for tag in ("t", "tab", "ptab", "br", "cr", "noBreakHyphen")}
UNSEEN = {WORD + tag for tag in ("del", "moveFrom", "pPr", "rPr")}
ALTERNATIVES = "{http://schemas.openxmlformats.org/markup-compatibility/2006}AlternateContent"


def read_document(data: bytes, options: ImportOptions) -> Transcript:
    """Read a .docx file. Page headers, footnotes and comments are not speech, and are listed as left out."""
    import docx  # Slow to load, and only this format needs it.
    from docx.oxml import parse_xml

    with read_as("Word document (.docx)"):
        document = docx.Document(repacked(data))
        blocks = [_block(block) for block in _outermost(document.element.body, PARAGRAPH, ROW)]
        links = [link for link in document.part.rels.values() if link.reltype.endswith(MARGINS)]
        parts = dict.fromkeys(link.target_part for link in links if not link.is_external)
        margins = _text(parse_xml(part.blob) for part in parts)
    transcript = read_text("\n\n".join(blocks), options)
    # The user counts paragraphs, not the lines that they were turned into.
    first_lines = list(accumulate((len(text_lines(block)) + 1 for block in blocks), initial=1))
    transcript.doubts = [replace(one, line=bisect_right(first_lines, one.line)) for one in transcript.doubts]
    for said in transcript.utterances:
        said.line = bisect_right(first_lines, said.line)
    take_margins(margins, transcript)
    return transcript


def _block(block: Any) -> str:
    """The text of a paragraph, or of a table's row with tabs between its cells."""
    if block.tag == ROW:
        return "\t".join(_text(cell).strip() for cell in _outermost(block, CELL))
    return _text([block])


def _outermost(element: Any, *tags: str) -> Iterator[Any]:
    for child in _seen(element):
        yield from [child] if child.tag in tags else _outermost(child, *tags)


def _seen(element: Any) -> Iterable[Any]:
    """The element's visible children.

    Word stores a text box or an emoji twice. The last copy is taken, since any program can read that one.
    """
    children = element[-1:] if element.tag == ALTERNATIVES else element
    return (child for child in children if child.tag not in UNSEEN)


def _text(elements: Iterable[Any]) -> str:
    """The elements' text, one line for each paragraph. A text box follows the paragraph that holds it."""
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
    return "\n".join(map("".join, paragraphs))
