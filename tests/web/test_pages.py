import html
import io
import re
from datetime import date
from string import Formatter

import pytest
from PIL import Image

from graphcore.clinic.translations import words
from graphcore.exporters.book import book
from graphcore.model.ids import SELF
from graphcore.model.parse import LANGUAGES
from graphcore.story import events as story_events
from graphcore.web import graph_layout
from graphcore.web.site import patient_url
from graphcore.web.templating import TEMPLATES
from tests.web.helpers import SCRIPT, Visitor, photo

AT = "/patients/ruth"
DISCLOSURE = "I want to kill myself."


def crawl(visitor, start):
    """Every page that links lead to, by its address."""
    pages, waiting = {}, [start]
    while waiting:
        if (path := waiting.pop()) not in pages:
            pages[path] = visitor.open(path)
            links = re.findall(r'<a [^>]*href="(/[^"#]*)', pages[path])
            waiting += [
                html.unescape(link)
                for link in links
                if not re.search("/(export|file).*format=(?!html)", link)
            ]
    return pages


def event_of(patient, turn_id):
    return next(event for event in patient.timeline() if turn_id in [one.turn_id for one in event.tellings])


def test_the_three_languages_have_the_same_words_and_placeholders():
    def shape(language):
        return {
            (table, key): {field for _, field, _, _ in Formatter().parse(text)} - {None, "reason"}
            for table, texts in words(language).items()
            for key, text in texts.items()
        }

    assert shape("en") == shape("it") == shape("es")
    reasons = {
        value for name, value in vars(story_events).items() if name.isupper() and isinstance(value, str)
    }
    assert reasons - {story_events.SELF} <= set(words("it")["doubts"])


def test_every_word_that_the_code_asks_for_is_there():
    files = [*TEMPLATES.parent.rglob("*.py"), *TEMPLATES.parents[1].glob("clinic/*.py")]
    files += TEMPLATES.parents[1].glob("*/templates/*.html")
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    asked = set(re.findall(r"\bt\.(\w+)\.(?!get\(|items\()(\w+)", source))
    assert len(asked) > 150
    assert [(table, key) for table, key in asked if key not in words("en")[table]] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_page_of_a_new_patient_says_what_to_do(app, memory, staff, language):
    boss = staff.add("Boss", administrator=True)
    staff.set_language(boss, language)
    visitor = Visitor(app).as_staff(boss)
    assert html.escape(words(language)["patients"]["empty"][:20]) in visitor.open("/")
    visitor.send_form("/new", name="ruth", language=language)
    pages = crawl(visitor, "/")
    assert all(f'<html lang="{language}">' in page for page in pages.values())
    for name in (
        "brief",
        "people",
        "graph",
        "sessions",
        "tree",
        "timeline",
        "flags",
        "review",
        "corrections",
    ):
        assert 'class="empty"' in pages[f"{AT}/{name}"]


def test_groups_are_shown_apart_from_the_individuals(app, memory, staff):
    boss = staff.add("Boss", administrator=True)
    memory.patient("ruth", language="en").add("My friends visit me. I miss my sister.")
    memory.caseloads.assign(boss, "ruth")
    visitor = Visitor(app).as_staff(boss)
    for name, heading in (("people", "<h2>Groups</h2>"), ("graph", '<optgroup label="Groups">')):
        individuals, groups = visitor.open(f"{AT}/{name}").split(heading)
        assert "sister" in individuals and "friends" not in individuals
        assert "friends" in groups


def test_a_script_stays_text_on_every_page(app, memory, staff):
    boss = staff.add(SCRIPT, administrator=True)
    patient = memory.patient(SCRIPT, language="en")
    for text in (f"I married {SCRIPT} in 1979.", f"My sister {SCRIPT} rang.", f"{DISCLOSURE} {SCRIPT}"):
        patient.add(text, turn_id=f"{SCRIPT}{len(text)}", speaker=SCRIPT, session="chat 1")
    event = patient.timeline()[0]
    for kind, target in (("rename", patient.people()[0].id), ("rename", event.id), ("retheme", event.id)):
        patient.correct({"kind": kind, "targets": [target], "name": SCRIPT, "by": SCRIPT})
    memory.caseloads.assign(boss, SCRIPT)
    memory.consents.set_notice("en", SCRIPT)
    memory.consents.record(SCRIPT, "given", notice=SCRIPT)
    visitor = Visitor(app).as_staff(boss)
    pages = crawl(visitor, "/")
    pages["search"] = visitor.open(patient_url(SCRIPT, "search", q=SCRIPT, person=SCRIPT))
    pages["chat"] = Visitor(app).as_patient(memory.create_link(SCRIPT)).open("/chat")
    upload = {"files": (f"{SCRIPT[:8]}.txt", SCRIPT.encode())}
    pages["preview"] = visitor.send_form(patient_url(SCRIPT, "import"), upload, day="2025-01-01").text
    assert len(pages) > 30
    for path, page in pages.items():
        assert "&lt;script&gt;" in page, path
        assert not re.search("<script>|<img src=x", page), path


def test_patients_with_an_open_flag_come_first_until_it_is_acknowledged(visitor, memory, doctor, ruth):
    visitor.send_form("/new", name="zoe", language="en")
    flag = memory.patient("zoe").add(DISCLOSURE).risk

    def listed():
        return re.findall(r"<strong>(\w+)</strong>", visitor.open("/"))

    assert listed() == ["zoe", "ruth"]
    assert DISCLOSURE in visitor.open("/patients/zoe/brief")
    visitor.send_form("/patients/zoe/acknowledge", flag=flag.id)
    assert listed() == ["ruth", "zoe"]
    assert memory.patient("zoe").flags()[0].acknowledged_by == "Dr Rossi"


def test_an_administrator_is_told_of_a_flag_that_nobody_would_see(app, memory, staff):
    memory.patient("zoe", language="en").add(DISCLOSURE)
    page = Visitor(app).as_staff(staff.add("Boss", administrator=True)).open("/")
    assert "nobody assigned (1)</a> · Risk flags" in page
    assert "kill" not in page


@pytest.mark.parametrize("name", ["brief", "graph", "tree", "timeline", "search?q=nurse"])
def test_one_click_leads_to_the_exact_words(visitor, ruth, name):
    links = re.findall(r'href="([^"]*/turn\?[^"#]*)', visitor.open(f"{AT}/{name}"))
    assert links
    for link in map(html.unescape, links):
        turn_id, start, end = re.search(r"id=(\w+)&start=(\d+)&end=(\d+)", link).groups()
        said = ruth.view(lambda graph, turn_id=turn_id: graph.turns[turn_id].text)[int(start) : int(end)]
        assert said
        assert f'<mark id="words">{said}</mark>' in visitor.open(link)


def test_a_search_that_matches_nothing_says_so(visitor, ruth):
    assert "Nothing was found" in visitor.open(f"{AT}/search?q=submarine+engines")


def test_a_question_gets_its_answer_above_the_hits_or_is_told_that_there_is_none(visitor, ruth):
    assert "Likely answer: Leeds" in visitor.open(f"{AT}/search?q=Where+did+she+work%3F")
    assert "No sure answer" in visitor.open(f"{AT}/search?q=What+car+did+she+drive%3F")


def test_search_takes_filters_with_no_query(visitor, ruth):
    def found(query):
        return set(re.findall(r"turn\?id=(\w+)", visitor.open(f"{AT}/search?{query}")))

    assert found("person=Helen&since=&status=") == {"t3"}
    assert found("q=&since=1979-01-01&until=1979-12-31") >= {"t0"}
    assert visitor.get(f"{AT}/search?since=never").status_code == 400


def test_every_kind_of_correction_is_made_shown_and_undone(visitor, ruth):
    def state():
        return ruth.timeline(), ruth.people()

    before = state()
    nurse, move = event_of(ruth, "t1").id, event_of(ruth, "t3").id
    helen, nell = (next(one.id for one in ruth.people() if one.name == name) for name in ("Helen", "Nell"))

    def correct(kind, *targets, **fields):
        visitor.send_form(f"{AT}/corrections", kind=kind, targets=list(targets), **fields)

    correct("rename", nurse, name="Nursing")
    correct("redate", nurse, year="1972", month="2", day="", until="")
    correct("retheme", nurse, name="Working life", topic="")
    correct("pin", nurse)
    event = event_of(ruth, "t1")
    assert (event.summary, event.when.days, event.pinned) == (
        "Nursing",
        (date(1972, 2, 1), date(1972, 2, 29)),
        True,
    )
    assert any("Working life" in topic.label for topic in ruth.tree().topics)
    correct("merge", nurse, move)
    assert event_of(ruth, "t3").id == nurse
    correct("split", nurse, next(one.id for one in event_of(ruth, "t3").tellings if one.turn_id == "t3"))
    assert event_of(ruth, "t3").id != nurse
    correct("merge", helen, nell)
    assert "Nell" not in [one.name for one in ruth.people()]
    correct("do_not_raise", helen)
    made = re.findall(r'name="correction" value="(.*?)"', crawl(visitor, "/")[f"{AT}/corrections"])
    assert len(made) == 8
    for correction in made:
        visitor.send_form(f"{AT}/undo", correction=correction)
    assert state() == before


@pytest.mark.parametrize(
    "fields",
    [{"year": 1971, "month": 2, "day": 30}, {"month": 2}, {"year": 1971, "until": 1960}, {"year": 71}],
)
def test_a_story_with_a_bad_date_stores_nothing(visitor, ruth, fields):
    response = visitor.post(f"{AT}/story", data={"turn_id": "s", "text": "I bought a boat.", **fields})
    assert "date is not valid" in response.json()["error"]
    assert len(ruth.export()["turns"]) == 5


def test_a_story_for_a_theme_that_is_gone_stores_nothing(visitor, ruth):
    fields = {"turn_id": "s", "text": "I bought a boat.", "topic": "topic:gone"}
    assert visitor.post(f"{AT}/story", data=fields).is_client_error
    assert len(ruth.export()["turns"]) == 5


def test_a_story_takes_its_date_theme_and_photo_into_the_book(visitor, ruth):
    picture = photo(comment=b"taken at home")
    for _ in range(2):
        fields = {"turn_id": "s", "text": "I bought a boat.", "year": "1984", "theme": "At sea"}
        page = visitor.send_form(f"{AT}/story", {"files": ("boat.jpg", picture)}, **fields).json()["go"]
    assert len(ruth.export()["corrections"]) == 2
    (source,) = re.findall(r'<img loading="lazy" src="(.*?)"', visitor.open(page))
    served = visitor.get(html.unescape(source))
    assert (served.content, served.headers["Content-Type"]) == (picture, "image/jpeg")
    written = visitor.get(f"{AT}/export?format=html").text
    assert re.search(r'At sea</h2>.*?1984.*?I bought a boat.*?src="data:image/jpeg', written, re.DOTALL)
    assert not re.search(r'(src|href)="(?!data:|#)', written)


def test_a_photo_with_damaged_metadata_is_still_printed(ruth):
    picture = io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "WEBP", exif=b"not what a camera writes")
    ruth.album.add("t0", picture.getvalue())
    assert "data:image/jpeg" in book(ruth)


def test_a_long_book_comes_in_volumes(visitor, ruth, monkeypatch):
    monkeypatch.setattr("graphcore.book.contents.VOLUME_CHARACTERS", 1)
    volumes = [visitor.open(f"{AT}/book?page={number}") for number in range(1, ruth.book().volumes + 1)]
    assert len(volumes) == len(ruth.timeline()) > 1
    assert ["Read on" in volume for volume in volumes[-2:]] == [True, False]
    assert sum("<p>I worked as a nurse" in volume for volume in volumes) == 1


def test_an_import_is_previewed_names_the_field_it_needs_and_adds_once(visitor, ruth):
    upload = {"files": ("talk.txt", b"Mary: I keep bees.\nJo: Since when?\nMary: Since 1999.\n")}
    error = visitor.post(f"{AT}/import", files=upload, data={"day": "2025-01-10"}).json()["error"]
    assert "“Patient's name in the file”" in error
    assert "--" not in error
    options = {"day": "2025-01-10", "speaker": "Mary", "date_order": "", "companions": ""}
    assert "Mary · Patient: 2" in visitor.send_form(f"{AT}/import", upload, **options).text
    both = [*upload.items(), ("files", ("x.exe", b"MZ"))]
    assert visitor.post(f"{AT}/import", files=both, data={**options, "confirmed": "true"}).status_code == 400
    assert len(ruth.export()["turns"]) == 5
    done = [
        visitor.send_form(f"{AT}/import", upload, confirmed="true", **options).json()["done"]
        for _ in range(2)
    ]
    assert done == ["Messages added: 3. Already stored: 0.", "Messages added: 0. Already stored: 3."]


def test_a_preview_reads_times_as_the_import_will(visitor, memory, ruth):
    memory.patient("ruth", timezone="Europe/Rome").save()
    table = b"date,speaker,text\n2020-01-01T23:30:00Z,ruth,Hello\n2020-01-03 10:00,ruth,Goodbye\n"
    preview = visitor.send_form(f"{AT}/import", {"files": ("a.csv", table)}).text
    assert "2 January 2020 – 3 January 2020" in preview
    slip = visitor.post(f"{AT}/import", files={"files": ("a.txt", b"Hello.")}, data={"day": "0024-01-01"})
    assert "between 1850" in slip.json()["error"]


def test_a_preview_warns_of_another_patients_export(visitor, ruth):
    upload = {"files": ("lifeweave.json", visitor.get(f"{AT}/export").content)}
    visitor.send_form("/new", name="bea")
    assert "export of “ruth”" in visitor.send_form("/patients/bea/import", upload).text
    assert "export of" not in visitor.send_form(f"{AT}/import", upload).text


def test_spaces_that_a_page_does_not_show_neither_make_a_twin_nor_stop_an_erasure(visitor, memory, doctor):
    visitor.send_form("/new", name="Ann Lee")
    assert visitor.post("/new", data={"name": "Ann  Lee"}).status_code == 409
    memory.patient("Bea\n Cox").save()
    memory.caseloads.assign(doctor, "Bea\n Cox")
    visitor.send_form(patient_url("Bea\n Cox", "erase"), name="Bea Cox")
    assert memory.patients() == ["Ann Lee"]


def test_an_export_is_previewed_and_restored(visitor, memory, ruth):
    upload = {"files": ("ruth.json", visitor.get(f"{AT}/export").content)}
    visitor.send_form("/new", name="copy")
    assert "I married Tom" in visitor.send_form("/patients/copy/import", upload).text
    visitor.send_form("/patients/copy/import", upload, confirmed="true", same_person="true")
    assert memory.patient("copy").timeline() == ruth.timeline()


def test_the_graph_shows_a_day_as_it_stood_and_no_two_labels_overlap(memory, ruth):
    def read(graph):
        def on(day):
            return graph_layout.facts_on(graph, day, memory.settings.decay)

        assert {fact.relation.turn_id for fact in on(date(2025, 3, 2))} == {"t0", "t1"}
        now, later = (graph_layout.draw(graph, on(day)) for day in (date(2025, 3, 5), date(2026, 3, 5)))
        assert {edge.strength for edge in now.edges} == {"fresh"}
        assert {edge.strength for edge in later.edges} == {"faded"}
        assert len(now.edges) == len(on(date(2025, 3, 5)))
        for one in now.edges:
            near = [
                other for other in now.edges if other.x == one.x and abs(other.y - one.y) < graph_layout.ROW
            ]
            assert near == [one]
        assert SELF not in [node.entity.id for node in now.nodes]

    ruth.view(read)


def test_a_long_session_comes_in_pages_and_a_turn_leads_to_its_own(visitor, ruth, monkeypatch):
    monkeypatch.setattr("graphcore.web.pages.sessions.TURNS_A_PAGE", 2)
    asked = {"role": "clinician", "session": "long"}
    ruth.add_many({"text": f"Question {number}?", "turn_id": f"q{number}", **asked} for number in range(5))
    last = visitor.open(f"{AT}/session?id=long&page=3")
    assert ("3 / 3" in last, "Question 4?" in last, "Question 3?" in last) == (True, True, False)
    assert "session?id=long&amp;page=3#said-" in visitor.open(f"{AT}/turn?id=q4")


def test_erasing_needs_the_name_and_leaves_no_trace_of_it(visitor, memory, tmp_path):
    name, at = "Zebedee", "/patients/Zebedee"
    visitor.send_form("/new", name=name, language="en")
    visitor.send_form(f"{at}/story", {"files": ("a.jpg", photo())}, turn_id="s", text="I bought a marmoset.")
    visitor.send_form(f"{at}/links")
    assert visitor.post(f"{at}/erase", data={"name": "Zeb"}).status_code == 400
    visitor.send_form(f"{at}/erase", name=name)
    assert visitor.get(f"{at}/brief").status_code == 403
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert all(path.name.startswith("clinic.db") for path in files)
    assert not any(re.search(b"Zebedee|marmoset", path.read_bytes()) for path in files)


def test_a_short_answer_is_shown_with_its_question(ruth, visitor):
    ruth.add("When did your uncle die?", role="clinician")
    ruth.add("In 2019.")
    uncle = next(one for one in ruth.people() if one.name == "uncle")
    for address in (patient_url("ruth", "search", q="uncle"), patient_url("ruth", "person", id=uncle.id)):
        assert "<q>When did your uncle die?</q></small>" in visitor.open(address)
