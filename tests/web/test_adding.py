"""What a carer and a therapist meet when they add stories and files."""

from graphcore.web.book import book
from tests.web.helpers import photo

AT = "/patients/ruth"
TALK = "Therapist: And then?\nPatient: I bought a boat."


def test_a_photos_bare_caption_keeps_its_date_and_is_in_the_book(visitor, ruth):
    fields = {"turn_id": "s", "text": "Blackpool beach.", "year": "1950"}
    visitor.send_form(f"{AT}/story", {"files": ("a.jpg", photo())}, **fields)
    assert ruth.timeline()[0].label == "1950: Blackpool beach."
    assert "data:image/jpeg" in book(ruth).partition("Blackpool beach.")[2]


def test_the_faults_of_all_the_files_are_told_at_once(visitor, ruth):
    files = [("files", (name, TALK)) for name in ("a.txt", "2024-03-12.txt", "c.pdf")]
    faults = visitor.post(f"{AT}/import", files=files).json()["error"].splitlines()
    assert [fault.partition(":")[0] for fault in faults] == ["a.txt", "c.pdf"]


def test_a_file_imported_by_mistake_is_forgotten_whole(visitor, ruth):
    visitor.send_form(f"{AT}/import", {"files": ("2024-03-12.txt", TALK)}, confirmed="true")
    turn = ruth.export()["turns"][0]
    assert "Its 2 messages go" in visitor.open(f"{AT}/turn?id={turn['id']}")
    visitor.send_form(f"{AT}/forget/session", session=turn["session"])
    assert [one["id"] for one in ruth.export()["turns"]] == [f"t{number}" for number in range(5)]
    assert "whole session" not in visitor.open(f"{AT}/turn?id=t0")
