"""The book and "About me" as Word files, made with styles so that a family can edit them."""

import io
from collections.abc import Mapping

from docx.document import Document
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT, WD_TAB_LEADER
from docx.shared import Emu, Length, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph
from docx.text.parfmt import ParagraphFormat

from graphcore.book.about_me import AboutMe
from graphcore.book.records import Book, FamilyTree, Picture, PrintedStory
from graphcore.clinic.translations import words
from graphcore.exporters.paper import Paper
from graphcore.exporters.word import add_field, as_bytes, element, new_document, number_pages, printable

GREEN, SOFT, INK, RED = map(RGBColor.from_string, ("1F5F57", "56625E", "1A2220", "A32A1F"))
FONT = "Georgia"
LETTER_WIDTH = 0.68
"""Of a wide letter in that font or its stand-in, as a share of the type's size."""
TALLEST_PHOTO = Mm(100)
PIXEL = Emu(9525)
SHORT_PARAGRAPH = 500
"""In characters. One this short stays on the page of the photo or the credit that follows it."""
SIZES = ((900, 14), (1500, 12), (2200, 10))
"""Up to so many characters, "About me" is set in type of that size."""


def book_in_word(book: Book, photos: Mapping[Picture, bytes], paper: Paper) -> bytes:
    texts = words(book.language)["book"]
    document = new_document(f"{book.name} – {texts['cover']}", book.language, paper, margin_mm=27)
    _book_styles(document, _name_size(document, book.name, 48))
    document.sections[0].different_first_page_header_footer = True
    number_pages(document)
    _add(document, book.name.replace("-", "\N{NON-BREAKING HYPHEN}"), "Title")
    _add(document, texts["cover"], "Subtitle")
    parts = [(chapter.title, chapter.years) for chapter in book.chapters]
    parts += [(texts[name], "") for name in ("milestones", "family") if getattr(book, name)]
    if len(parts) > 1:
        _contents(document, texts["contents"], parts)
    for number, chapter in enumerate(book.chapters):
        _chapter_title(document, chapter.title, number)
        if chapter.years:
            _add(document, chapter.years, "Years")
        for place, story in enumerate(chapter.stories):
            _story(document, story, is_first=not place)
            for picture in story.pictures:
                _picture(document, picture, photos.get(picture), texts)
    if not book.chapters:
        _add(document, texts["empty"], "Years")
    if book.milestones:
        _chapter_title(document, texts["milestones"], len(book.chapters))
    for milestone in book.milestones:
        line = _add(document, "", "Milestone")
        line.add_run(f"{milestone.time}\t", "Strong").font.color.rgb = GREEN
        line.add_run(printable(milestone.words))
    if book.family:
        _family(document, book.family, texts["family"], len(parts) - 1)
    return as_bytes(document)


def about_me_in_word(page: AboutMe, paper: Paper) -> bytes:
    title = words(page.language)["about_me"]["title"]
    document = new_document(f"{page.name} – {title}", page.language, paper, margin_mm=18)
    length = sum(len(line.text) + 20 for section in page.sections for line in section.lines)
    size = next((points for most, points in SIZES if length <= most), 9)
    _style(document, "Normal", size, after=4)
    _style(document, "List Bullet", size, after=3)
    _style(document, "Subtitle", 18, after=4, centred=True, italic=True)
    _style(document, "Title", _name_size(document, page.name, 28), GREEN, after=6, centred=True)
    _style(document, "Years", 13, SOFT, after=12, centred=True)
    _style(document, "Heading 1", size + 2, GREEN, before=8, after=5, bold=True)
    for text, style in ((title, "Subtitle"), (page.name, "Title"), (page.born, "Years")):
        _add(document, text, style)
    table = document.add_table(len(page.sections) // 2, 2, "Table Grid")
    for place, section in enumerate(page.sections):
        cell = table.cell(*divmod(place, 2))
        cell.paragraphs[0].style = document.styles["Heading 1"]
        cell.paragraphs[0].add_run(section.title).font.color.rgb = RED if section.name == "avoid" else GREEN
        for line in section.lines:
            cell.add_paragraph(printable(line.text), "List Bullet")
        cell.add_paragraph()
    return as_bytes(document)


def _book_styles(document: Document, name_size: float) -> None:
    _style(document, "Normal", 16, after=10).line_spacing = 1.15
    _style(document, "Title", name_size, GREEN, before=200, after=28, centred=True)
    _style(document, "Subtitle", 24, centred=True, italic=True)
    for name in ("Heading 1", "TOC Heading"):
        _style(document, name, 28, GREEN, before=30, after=16, centred=True).page_break_before = True
    _style(document, "Heading 2", 18, GREEN, before=20, after=6, bold=True)
    _style(document, "Years", 16, SOFT, after=18, centred=True)
    _style(document, "Question", 16, GREEN, before=14, after=6, italic=True).keep_with_next = True
    _style(document, "Ornament", 10, GREEN, before=8, after=12, centred=True).keep_with_next = True
    _style(document, "Teller", 14, SOFT, after=10, italic=True).alignment = WD_ALIGN_PARAGRAPH.RIGHT
    _style(document, "Photo", 16, before=10, after=6, centred=True).line_spacing = 1
    _style(document, "Caption", 14, SOFT, after=12, centred=True, italic=True)
    _style(document, "Footer", 12, SOFT, centred=True)
    milestone = _style(document, "Milestone", 14, after=9)
    milestone.left_indent, milestone.first_line_indent = Mm(22), Mm(-22)
    entry = _style(document, "toc 1", 16, after=10)
    entry.tab_stops.add_tab_stop(_room(document)[0], WD_TAB_ALIGNMENT.RIGHT, WD_TAB_LEADER.DOTS)


def _style(
    document: Document,
    name: str,
    size: float,
    colour: RGBColor = INK,
    *,
    before: int = 0,
    after: int = 0,
    centred: bool = False,
    bold: bool = False,
    italic: bool = False,
) -> ParagraphFormat:
    if name not in document.styles:
        document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles["Normal"]
    style = document.styles[name]
    # The template's theme fonts and borders would win over ours.
    for inherited in style.element.xpath(
        "w:rPr/w:rFonts | w:rPr/w:spacing | w:pPr/w:pBdr | w:pPr/w:contextualSpacing"
    ):
        inherited.getparent().remove(inherited)
    font = style.font
    font.name, font.size, font.color.rgb, font.bold, font.italic = FONT, Pt(size), colour, bold, italic
    form: ParagraphFormat = style.paragraph_format
    form.space_before, form.space_after, form.widow_control = Pt(before), Pt(after), True
    form.alignment = WD_ALIGN_PARAGRAPH.CENTER if centred else WD_ALIGN_PARAGRAPH.LEFT
    return form


def _add(document: Document, text: str, style: str | None = None) -> Paragraph:
    return document.add_paragraph(printable(text), style)


def _room(document: Document) -> tuple[Length, Length]:
    """The width and the height within the last section's margins."""
    section = document.sections[-1]
    margins = 2 * (section.left_margin or 0)
    return Emu((section.page_width or 0) - margins), Emu((section.page_height or 0) - margins)


def _name_size(document: Document, name: str, largest: int) -> int:
    """The size at which the name's longest word fits on a line."""
    return max(8, min(largest, int(_room(document)[0].pt / LETTER_WIDTH / max(map(len, name.split())))))


def _contents(document: Document, title: str, parts: list[tuple[str, str]]) -> None:
    """Only a word processor knows the page numbers, so it is asked to fill them in on opening the file."""
    _add(document, title, "TOC Heading")
    for number, (name, years) in enumerate(parts):
        line = _add(document, f"{name} ({years})\t" if years else f"{name}\t", "toc 1")
        add_field(line, rf"PAGEREF part{number} \h")
    settings = document.settings.element
    settings.xpath("w:compat")[0].addprevious(element("updateFields", val="true"))


def _chapter_title(document: Document, title: str, number: int) -> Paragraph:
    heading = _add(document, title, "Heading 1")
    heading.runs[0].element.addprevious(element("bookmarkStart", id=str(number), name=f"part{number}"))
    heading.runs[0].element.addnext(element("bookmarkEnd", id=str(number)))
    return heading


def _story(document: Document, story: PrintedStory, *, is_first: bool) -> None:
    if title := " · ".join(filter(None, (story.time, story.title))):
        _add(document, title, "Heading 2")
    elif not (is_first or (story.paragraphs and story.paragraphs[0].is_question)):
        _add(document, "◆", "Ornament")
    for said in story.paragraphs:
        paragraph = _add(document, "", "Question" if said.is_question else None)
        if said.speaker:
            paragraph.add_run(printable(f"{said.speaker}: "), "Strong")
        paragraph.add_run(printable(said.text))
        if (story.pictures or story.told_by) and len(said.text) < SHORT_PARAGRAPH:
            paragraph.paragraph_format.keep_with_next = said is story.paragraphs[-1] or None
    if story.told_by:
        _add(document, f"— {story.told_by}", "Teller")


def _picture(document: Document, picture: Picture, photo: bytes | None, texts: Mapping[str, str]) -> None:
    if photo is None:
        _add(document, texts["video"], "Caption")
    else:
        shown = _image(document, photo, TALLEST_PHOTO, picture.caption or texts["photo"])
        shown.paragraph_format.keep_with_next = bool(picture.caption)
    if picture.caption:
        _add(document, picture.caption, "Caption")


def _image(document: Document, data: bytes, tallest: int, description: str) -> Paragraph:
    paragraph = _add(document, "", "Photo")
    shape = paragraph.add_run().add_picture(io.BytesIO(data))
    scale = min(1, _room(document)[0] / shape.width, tallest / shape.height)
    shape.width, shape.height = Emu(max(1, int(shape.width * scale))), Emu(max(1, int(shape.height * scale)))
    shape._inline.docPr.set("descr", printable(description))
    return paragraph


def _family(document: Document, tree: FamilyTree, title: str, number: int) -> None:
    from graphcore.exporters.pdf import svg_as_png

    section = document.add_section()
    section.different_first_page_header_footer = False
    if tree.is_wide:
        section.orientation = WD_ORIENT.LANDSCAPE
        section.page_width, section.page_height = section.page_height, section.page_width
    _chapter_title(document, title, number).paragraph_format.page_break_before = False
    tallest = min(_room(document)[1] - Mm(40), int(1.6 * tree.height * PIXEL))
    _image(document, svg_as_png(tree.svg), tallest, ". ".join(tree.people))
