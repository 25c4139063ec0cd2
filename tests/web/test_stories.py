"""Entering and editing stories and their photos, on the pages and over REST."""

import io
import re
from html import unescape
from pathlib import Path

from PIL import Image

from tests.web.helpers import SCRIPT, photo

AT = "/patients/ruth"
HEIC = (Path(__file__).parent / "sideways.heic").read_bytes()


def test_a_saved_story_asks_about_its_year_and_an_earlier_telling(visitor, ruth):
    asked = visitor.send_form(f"{AT}/story", turn_id="a", text="The fair.", year="2150").json()["go"]
    assert "2150 is right" in visitor.open(asked)
    asked = visitor.send_form(f"{AT}/story", turn_id="b", text="I married Tom.", theme="Tom").json()["go"]
    question = visitor.open(asked).partition("Has this been told before?")[2]
    visitor.send_form(
        f"{AT}/corrections", kind="merge", targets=re.findall(r'"targets" value="(.*?)"', question)[:2]
    )
    assert (ruth.story("b").event.time, ruth.story("b").theme) == ("1979", "Tom")


def test_the_form_edits_only_what_was_changed_and_refuses_an_old_copy(visitor, ruth):
    ruth.add_story(f"Mum bought a bot. {SCRIPT}", when="1984-03-02/1984-05-06", theme="At sea", story_id="s")
    page = visitor.open(f"{AT}/story?id=s")
    assert SCRIPT not in page
    fields = {
        name: unescape(value)
        for name, value in re.findall(r'<input [^>]*?name="(\w+)"[^>]*?value="(.*?)"', page)
    }
    fields |= {
        "topic": fields["shown_topic"],
        "text": "Mum bought a boat.",
        "relationship": "son",
        "calls": "Mum",
    }
    visitor.send_form(f"{AT}/story/edit", **fields)
    story = ruth.story("s")
    assert (story.text, story.relationship, str(story.last), story.theme) == (
        "Mum bought a boat.", "son", "1984-05-06", "At sea",
    )  # fmt: skip
    assert visitor.post(f"{AT}/story/edit", data=fields | {"text": "Older."}).status_code == 409


def test_photos_are_moved_and_captioned_on_the_events_page(visitor, ruth):
    files = [("files", ("a.jpg", photo())), ("files", ("b.heic", HEIC))]
    page = visitor.send_form(f"{AT}/story", files, turn_id="s", text="The regatta.").json()["go"]
    story = ruth.story("s")
    second = {"turn": "s", "name": story.photos[1].name}
    visitor.send_form(f"{AT}/media/move", **second, event=story.event.id, way="earlier")
    visitor.send_form(f"{AT}/media/caption", **second, caption="Tom & me")
    source, caption = re.search(r'<img loading="lazy" src="(.*?)" alt="(.*?)"', visitor.open(page)).groups()
    with Image.open(io.BytesIO(visitor.get(unescape(source)).content)) as shown:
        assert (shown.format, shown.size, caption) == ("JPEG", (64, 96), "Tom &amp; me")


def test_a_program_enters_and_edits_a_story_and_its_photos(api, ruth):
    def ok(method, path, **arguments):
        response = api.request(method, f"/api{AT}/{path}", **arguments)
        assert response.status_code == 200, response.text
        return response.json()

    assert ok("POST", "stories", json={"text": "The regata.", "when": 1984, "story_id": "a/1"})["id"] == "a/1"
    uploads = [{"file": ("a", data)} for data in (photo(), HEIC)]
    names = [ok("POST", "photos", data={"turn_id": "a/1"}, files=one) for one in uploads]
    ok("POST", "photos/order", json=[{"turn_id": "a/1", "name": name} for name in reversed(names)])
    ok("PATCH", "photos", json={"turn_id": "a/1", "name": names[1], "caption": "Tom"})
    story = ok("PATCH", "stories/a/1", json={"text": "The regatta.", "when": None})
    assert (story["first"], [one["caption"] for one in story["photos"]]) == (None, ["Tom", ""])
    first = {"turn_id": story["turn_id"], "name": names[0]}
    assert api.get(f"/api{AT}/photos/file", params=first).content == photo()
    ok("DELETE", "photos", params=first)
    assert ok("GET", "stories")[0]["photos"] == ok("GET", "photos") == story["photos"][:1]
