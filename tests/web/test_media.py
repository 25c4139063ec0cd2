import io
import stat

import pytest
from PIL import Image

from graphcore import InputError, NotFoundError
from graphcore.exporters.book import book
from tests.web.helpers import photo

VIDEO = b"\0\0\0\x18ftypmp42" + bytes(40)


def test_media_is_exported_restored_and_private_to_its_owner(memory, ruth):
    ruth.album.add("t0", photo())
    ruth.album.add("t1", VIDEO)
    copy = memory.patient("copy")
    copy.restore(ruth.export(), same_person=True)
    assert [file.read_bytes() for turn in ("t0", "t1") for file in copy.album.files(turn)] == [photo(), VIDEO]
    file = copy.album.files("t1")[0]
    assert file.suffix == ".mp4"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, *file.parents[:2])] == [0o600, 0o700, 0o700]


def test_media_goes_with_its_turn_and_with_its_patient_alone(memory, ruth):
    other = memory.patient("other")
    other.add("Hello.", turn_id="t0")
    for patient, turn_id in ((ruth, "t0"), (ruth, "t1"), (other, "t0")):
        patient.album.add(turn_id, photo())
    ruth.forget("t0")
    ruth.consolidate()
    assert [medium["turn_id"] for medium in ruth.export()["media"]] == ["t1"]
    assert not ruth.album.files("t0")
    ruth.erase()
    assert not ruth.album.files("t1")
    assert other.album.files("t0")


@pytest.mark.parametrize(
    "data", [b"", b"<svg onload=alert(1)>", photo()[:300], b"\0\0\0\x18ftypheic"], ids=range(4)
)
def test_a_story_with_a_file_that_is_no_photo_stores_nothing(visitor, ruth, data):
    files = [("files", ("a.jpg", photo())), ("files", ("b.jpg", data))]
    response = visitor.post("/patients/ruth/story", data={"turn_id": "s", "text": "I sang."}, files=files)
    assert "not a photo" in response.json()["error"]
    assert (len(ruth.export()["turns"]), ruth.export()["media"]) == (5, [])


def test_an_export_with_bad_media_restores_nothing(memory, ruth):
    for medium in ({"turn_id": "t0", "data": "AAAA"}, {"turn_id": "none", "data": "AAAA"}, {}):
        with pytest.raises(InputError):
            memory.patient("copy").restore(ruth.export() | {"media": [medium]}, same_person=True)
    assert memory.patients() == ["ruth"]


def test_a_photo_is_added_to_a_stored_turn_and_removed_by_its_own_name_only(visitor, ruth):
    upload = {"files": ("a.jpg", photo())}
    assert visitor.post("/patients/ruth/media", data={"turn": "none"}, files=upload).status_code == 404
    visitor.send_form("/patients/ruth/media", upload, turn="t0")
    with pytest.raises(NotFoundError):
        ruth.album.file("t0", "../../../clinic.db")
    visitor.send_form("/patients/ruth/media/remove", turn="t0", name=ruth.album.files("t0")[0].name)
    assert not ruth.album.files("t0")


@pytest.mark.parametrize(
    ("kind", "mode", "grey"), [("TIFF", "L", 128), ("TIFF", "I;16", 2**15), ("BMP", "RGB", "#808080")]
)
def test_a_scan_is_stored_as_a_jpeg(visitor, ruth, kind, mode, grey):
    scan = io.BytesIO()
    Image.new(mode, (40, 30), grey).save(scan, kind)
    visitor.send_form("/patients/ruth/media", {"files": ("scan", scan.getvalue())}, turn="t0")
    with Image.open(*ruth.album.files("t0")) as stored:
        assert (stored.format, stored.size, stored.getpixel((9, 9))) == ("JPEG", (40, 30), (128, 128, 128))


def test_a_photo_of_no_event_is_in_the_book_unless_its_words_are_flagged(visitor, ruth):
    for turn_id, text in (("hello", "Hello!"), ("risk", "I want to kill myself.")):
        ruth.add(text, turn_id=turn_id)
        ruth.album.add(turn_id, photo())
    for text in (book(ruth), visitor.open("/patients/ruth/book")):
        last = text.rpartition("More memories")[2]
        assert (last.count("<img"), "Hello!" in last) == (1, True)
