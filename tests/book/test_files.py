"""The saved files, read back as a reader's program would, and the commands that save them."""

import html
import io
import json
import re

import docx
import pypdfium2
import pytest

from graphcore.cli.app import main
from graphcore.errors import InputError
from graphcore.exporters.documents import about_me_file, book_file
from tests.book.helpers import DISCLOSURE, LIFE, enter
from tests.web.helpers import photo

MARKUP = '#panic("x") <b>*bold*</b> $5 \\u0001 // @me & so on.'


def pages(document):
    return [
        " ".join(one.get_textpage().get_text_range().split())
        for one in pypdfium2.PdfDocument(document.content)
    ]


def text_of(document):
    if document.name.endswith(".pdf"):
        return " ".join(pages(document))
    if document.name.endswith(".docx"):
        return " ".join(docx.Document(io.BytesIO(document.content)).element.xpath("//w:t/text()"))
    return html.unescape(re.sub("<[^>]*>", "", document.content.decode()))


@pytest.mark.parametrize("ending", ["pdf", "docx", "html"])
def test_a_file_has_every_story_as_text_and_nothing_that_is_held_back(edna, ending):
    enter(edna, {"odd": f"{MARKUP} A bell\x07 rang.", "low": DISCLOSURE}, role="companion", speaker="<Kim>")
    edna.album.add("wedding", photo(comment="Taken at home"), "At the *church*")
    document = book_file(edna, ending)
    assert document.name == f"Edna Lloyd-Price - The story of my life.{ending}"
    text = text_of(document)
    wanted = [*LIFE.values(), MARKUP, "<Kim>", "At the *church*", "Contents", "Milestones"]
    assert [one for one in wanted if one not in text] == []
    assert "kill" not in text and b"Taken at home" not in document.content
    assert "I love gardening." in text_of(about_me_file(edna, ending))


def test_the_contents_give_the_page_on_which_each_chapter_begins(edna):
    printed = pages(book_file(edna, "pdf"))
    for title in ("Childhood", "Later life", "Milestones"):
        number = int(re.search(rf"{title}[\d–\s]*[. ]+\. ?(\d+)", printed[1])[1])
        assert printed[number - 1].startswith(title) and printed[number - 1].endswith(str(number))


def test_about_me_fits_one_page_however_full(edna):
    for number, field in enumerate(["interest", "occupation"] * 5):
        edna.correct({"kind": "claim", "field": field, "name": f"pastime{'abcdefghij'[number]} " * 12})
    assert len(pages(about_me_file(edna, "pdf"))) == 1


@pytest.mark.parametrize("name", ["Nguyễn Thị Łucja-Ődön", "Δημήτρης Иванов", "محمد שרה कमला"])
def test_the_installed_fonts_print_names_in_many_scripts(memory, name):
    patient = memory.patient(name)
    patient.save()
    cover = pages(book_file(patient, "pdf"))[0]
    assert [letter for letter in name if letter not in cover] == []


def test_a_letter_that_no_font_has_is_an_error_and_a_name_cannot_leave_its_folder(memory):
    patient = memory.patient("../a/b: \U00016fe0\U0001e290")
    patient.save()
    with pytest.raises(InputError, match="No font"):
        book_file(patient, "pdf")
    assert book_file(patient, "docx").name.startswith("a b ")


def test_the_commands_list_include_arrange_and_save(edna, tmp_path, capsys, monkeypatch):
    def run(command, *more, status=0):
        assert main([command, edna.id, *more, "--store", str(tmp_path / "clinic.db")]) == status
        return "".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    enter(edna, {"low": DISCLOSURE})
    assert "holds back 1 passage" in run("export", "-o", "all.docx")
    listed = run("book", "--format", "pdf")
    assert (tmp_path / "Edna Lloyd-Price - The story of my life.pdf").read_bytes().startswith(b"%PDF")
    assert DISCLOSURE in listed and "flagged as a risk" in listed and "passage:low:0" in listed
    book = json.loads(
        run("book", "--include", "passage:low:0", "--chapters", "stage", "--order", "2", "--json")
    )
    assert (book["held_back"], book["chapters"][0]["title"]) == ([], "Growing up")
    assert "from 1 to" in run("book", "--order", "1,9", status=1)
    assert ".pdf, .docx or .html" in run("book", "-o", "book.txt", status=1)
    assert "Owen (husband)" in run("about-me") and "?" in run("ask-next")
