"""What every Word file needs: its paper and language, text that XML can hold, and page numbers."""

import io
import re
from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm
from docx.text.paragraph import Paragraph

from graphcore.exporters.paper import PAPER_MM, Paper
from graphcore.model.parse import Language

LANGUAGE_TAGS: dict[Language, str] = {"en": "en-GB", "it": "it-IT", "es": "es-ES"}
LONGEST_TITLE = 255

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def new_document(title: str, language: Language, paper: Paper = "a4", margin_mm: int = 22) -> Document:
    """An empty document. Its properties name neither the library nor the user."""
    document = docx.Document()
    properties = document.core_properties
    properties.title = printable(title)[:LONGEST_TITLE]
    properties.language = LANGUAGE_TAGS[language]
    properties.author = properties.comments = properties.last_modified_by = ""
    properties.created = properties.modified = datetime.now(UTC)
    for default in document.styles.element.xpath("w:docDefaults//w:lang"):
        default.set(qn("w:val"), LANGUAGE_TAGS[language])
    section = document.sections[0]
    section.page_width, section.page_height = map(Mm, PAPER_MM[paper])
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Mm(margin_mm)
    return document


def printable(text: str) -> str:
    """The text with a space for each control character. Pass all of a user's text through this."""
    return _NOT_IN_XML.sub(" ", text)


def element(tag: str, **attributes: str) -> Any:
    """A WordprocessingML element, for what python-docx has no call for."""
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})


def add_field(paragraph: Paragraph, instruction: str, shown: str = "") -> None:
    """Add a field such as PAGE. `shown` stands there until the word processor works it out."""
    field = element("fldSimple", instr=instruction)
    field.append(paragraph.add_run(shown).element)
    paragraph._p.append(field)


def number_pages(document: Document) -> None:
    footer = document.sections[0].footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    add_field(footer, "PAGE")


def as_bytes(document: Document) -> bytes:
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()
