import io
import json
from html import escape

import pytest
import typst
from PIL import Image

from graphcore.errors import InputError
from tests.importers.samples import found, read
from tests.web.helpers import chromium

LONG = (
    "I went to the café with my mother-in-law, and it was unbelievably uncomfortable. We had an "
    "extraordinarily complicated conversation about responsibility, and in the end I told "
    "her about the difficulties at the office — all 12 of them."
)
TALK = [
    turn
    for week in range(1, 13)
    for turn in (
        ("Therapist", f"How was week {week}?"),
        ("Anna", LONG),
        ("Therapist", "Mm-hm."),
        ("Anna", "12"),
    )
]
TITLE = "Session 3, 12 March 2024"
TEXT = TITLE + "".join(f"\n\n{name}: {words}" for name, words in TALK)


def typeset(rules, text=TEXT):
    body = "\n\n".join(f"#{json.dumps(one, ensure_ascii=False)}" for one in text.split("\n\n"))
    return typst.compile(f"{rules}\n{body}".encode())


def turns(data, name="a.pdf"):
    return [(one["speaker"], one["role"], one["said_at"], one["text"]) for one in read(data, name, day=None)]


@pytest.mark.parametrize(
    "rules",
    [
        '#set page("a6", numbering: "1")\n#set par(justify: true)\n#set text(hyphenate: true)',
        '#set page("a5", numbering: "1 / 1", header: [Printed 3 May 2025])\n#set par.line(numbering: "1")',
        '#set page("a5", footer: context [Private #h(1fr) Page #here().page()])\n#set par(spacing: 0.65em)',
        '#set page("a5", background: rotate(-40deg, text(50pt)[DRAFT]))',
        "#set page(columns: 2)",
    ],
    ids=["hyphens", "line numbers", "no gaps", "watermark", "columns"],
)
def test_a_pdf_gives_the_turns_of_the_same_text(rules):
    assert turns(typeset(rules)) == turns(TEXT, "a.txt")


@pytest.mark.slow
def test_a_table_that_chromium_printed_with_its_header_and_footer():
    rows = "".join(f"<tr><td>{name}:</td><td>{escape(words)}</td></tr>" for name, words in TALK)
    with chromium() as browser:
        tab = browser.new_page()
        tab.set_content(f"<h3>{TITLE}</h3><table cellpadding=6>{rows}</table>")
        data = tab.pdf(display_header_footer=True, margin={"top": "2cm", "bottom": "2cm"})
    assert turns(data) == turns(TEXT, "a.txt")


def test_a_header_is_listed_and_names_the_patient():
    result = found(typeset("#set page(header: [Client: Anna Rossi])"), "a.pdf")
    assert (result.titles, result.names) == (["Client: Anna Rossi"], ["Anna Rossi"])


def test_words_that_open_every_page_are_no_header():
    pages = (
        f"Anna: No.\n\nTherapist: And in week {n}?\n\nAnna: Nor then.\n\nTherapist: I see." for n in range(3)
    )
    data = typst.compile(("#set page(margin: 1cm)\n" + "\n#pagebreak()\n".join(pages)).encode())
    assert [turn["text"] for turn in read(data, "a.pdf")].count("No.") == 3


def scan():
    Image.new("L", (600, 800), 200).save(data := io.BytesIO(), "PDF")
    return data.getvalue()


def locked():
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>/Root" % (b"o" * 32, b"u" * 32)
    return scan().replace(b"/Root", lock)


def partly_scanned():
    picture = (
        '#pagebreak()\n#image(bytes((0, 90)), format: (encoding: "luma8", width: 1, height: 2), height: 90%)'
    )
    return typst.compile(f"Anna: Hello.\n{picture}".encode())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (scan, "page 1 is a scan"),
        (partly_scanned, "page 2 is a scan"),
        (locked, "locked with a password"),
        (lambda: typeset("")[:900], "damaged"),
        (lambda: b"Anna: Hello.", "not a valid PDF"),
    ],
)
def test_a_pdf_that_cannot_be_read_whole_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        read(make(), "a.pdf")
