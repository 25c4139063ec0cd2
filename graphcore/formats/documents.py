"""Word documents, which are read as the text that they show once tracked changes are accepted."""

import re
from collections.abc import Iterator
from typing import Any

from graphcore.formats.text import read_text
from graphcore.formats.transcript import ImportOptions, Transcript
from graphcore.formats.unpacking import read_as, repacked
from graphcore.formats.words import without_notices

# Teams opens a paragraph with the speaker, after the cue's times or before its start.
TEAMS_HEAD = re.compile(
    r"\s*(?:[\d:.]+ --> [\d:.]+\n(?P<after>.{1,60})|(?P<before>\S.{0,60}?)\s{2,}\d+:[\d:]+) *\n"
)
BLOCKS = "descendant::*[self::w:p or self::w:tr][not(ancestor::w:p or ancestor::w:tr)]"
# Word stores a text box twice, the second time for older programs.
PARAGRAPHS = "descendant-or-self::w:p[not(ancestor::*[local-name()='Fallback'])]"


def read_document(data: bytes, options: ImportOptions) -> Transcript:
    import docx

    with read_as("Word document (.docx)"):
        body = docx.Document(repacked(data)).element.body
        blocks = body.xpath(BLOCKS)
        text = "\n\n".join(map(_block, blocks))
    return read_text(text, options)


def _block(block: Any) -> str:
    """A table's row has tabs between its cells."""
    if cells := block.xpath("w:tc|w:sdt/w:sdtContent/w:tc"):
        return "\t".join("\n".join(_paragraphs(cell)).strip() for cell in cells)
    return "\n".join(_paragraphs(block))


def _paragraphs(element: Any) -> Iterator[str]:
    for paragraph in element.xpath(PARAGRAPHS):
        runs = paragraph.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]")
        text = "".join(run.text for run in runs if next(run.iterancestors(paragraph.tag)) is paragraph)
        if head := TEAMS_HEAD.match(text):
            name = (head["after"] or head["before"]).replace(",", "")
            yield f"{name}\t{text[head.end() :]}"
        else:
            yield without_notices(text, "meeting_notices")
