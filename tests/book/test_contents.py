"""What the book prints, what it holds back, and in which chapters."""

import random

import pytest

from graphcore.cli.app import main
from graphcore.errors import InputError, NotFoundError
from tests.book.helpers import DISCLOSURE, LIFE, enter, event_of, held, interview, paragraphs, person, stories
from tests.web.helpers import photo

SENTENCES = {
    "en": [
        "We never owned a car.", "On wet days we would play cards.", "I hope to see Rome.", "Happy days!",
        "A bomb killed our neighbours in 1941.", "My cousin Walter kept ferrets.", "Um, it was grand.",
        "Our daughter was born in 1966.", "Who knows why?", '"Mind the step," said Mr. Hill.', DISCLOSURE,
    ],
    "it": [
        "Non avevamo il bagno.", "D'estate si andava al fiume.", "Vorrei rivedere il mare.", "Che tempi!",
        "Mio cugino Walter suonava la tromba.", "Mi sono sposata nel 1958.", "Voglio uccidermi.",
    ],
    "es": [
        "No había luz en el pueblo.", "Los lunes íbamos al mercado.", "Ojalá volviera.", "¡Qué risa!",
        "Mi primo Walter criaba palomas.", "Me casé en 1958.", "Quiero suicidarme.",
    ],
}  # fmt: skip


@pytest.mark.parametrize(("seed", "language"), list(enumerate(SENTENCES)))
def test_every_entered_sentence_is_printed_or_listed_as_held_back(memory, seed, language):
    chance = random.Random(seed)
    patient = memory.patient("p", language=language, born="1935-01-01")
    told = {f"s{n}": chance.sample(SENTENCES[language], chance.randint(1, 4)) for n in range(9)}
    told |= {f"again{n}": told["s0"] + chance.sample(SENTENCES[language], 1) for n in range(4)}
    voices = [{}, {"role": "companion", "speaker": "Kim"}, {"session": None}]
    patient.add_many(
        [
            {"text": chance.choice(" \n").join(said), "turn_id": key, "session": "stories 1"}
            | chance.choice(voices)
            for key, said in told.items()
        ],
        consolidate=True,
    )

    def check():
        book = patient.book()
        for key, sentences in told.items():
            places = [one.words for one in book.held_back if one.turn_id == key or one.reason == "left_out"]
            places += [p.text for one in stories(book) if f"story:{key}:0" in one.ids for p in one.paragraphs]
            assert [one for one in sentences if not any(one in text for text in places)] == []
        return book

    for _ in range(14):
        book, events = check(), [one.id for one in patient.timeline()]
        choices = [
            ("do_not_raise", [chance.choice(events)]),
            ("merge", chance.sample(events, 2)),
            *(("do_not_raise", [one.id]) for one in patient.people()[:1]),
            *(("leave_out", one.ids) for one in stories(book)[:1]),
            *(("include", [one.id]) for one in book.held_back[:2]),
        ]
        kind, targets = chance.choice(choices)
        patient.correct({"kind": kind, "targets": targets})
        patient.arrange_book(chance.choice(["stage", "theme", "told"]))
    while passages := patient.held_back():
        patient.correct({"kind": "include", "targets": [one.id for one in passages]})
    assert {turn["text"] for turn in patient.export()["turns"]} == set(paragraphs(check()))


def test_a_flag_holds_back_its_own_words_until_they_are_included(edna):
    story = f"We sold the farm. It fetched little. {DISCLOSURE} The dog came with us."
    enter(edna, {"low": story, "war": "Our street was bombed."})
    edna.album.add("low", photo())
    flagged = edna.flags()[0].words
    assert held(edna) == [("flagged", flagged)] and "farm" not in flagged
    printed = [story.replace(flagged, "[…]"), "Our street was bombed.", *LIFE.values()]
    assert sorted(paragraphs(edna.book())) == sorted(printed)
    assert sum(len(story.pictures) for story in stories(edna.book())) == 1
    made = edna.correct({"kind": "include", "targets": [edna.held_back()[0].id]})
    edna.rebuild()
    assert held(edna) == [] and DISCLOSURE in " ".join(paragraphs(edna.book()))
    assert edna.flags()[0].acknowledged_at is None
    edna.undo(made.id)
    assert held(edna) == [("flagged", flagged)]


def test_a_story_that_was_left_out_stays_out_when_it_is_edited(edna):
    edna.correct({"kind": "leave_out", "targets": ["story:school:0"]})
    edna.edit_story("school", text="School began for me in 1943.")
    assert held(edna) == [("left_out", "School began for me in 1943.")]


def test_a_marked_person_is_nowhere_and_a_later_mark_overrides_an_inclusion(edna):
    edna.album.add("job", photo(), "Victor at the gate")
    edna.album.add("school", photo("red"), "Victor on the left")
    edna.correct({"kind": "rename", "targets": [event_of(edna, "retired")], "name": "Victor's party"})
    edna.correct({"kind": "do_not_raise", "targets": [person(edna, "Victor")]})
    passages = edna.held_back()
    assert [(one.words, one.pictures) for one in passages] == [
        ("Victor on the left", 1),
        ("My brother Victor walked me there.", 1),
    ]
    book = edna.book()
    assert "Victor" not in repr((book.chapters, book.milestones, book.family, edna.ask_next()))
    edna.correct({"kind": "include", "targets": [one.id for one in passages]})
    edna.correct({"kind": "include", "targets": [edna.held_back()[0].id]})
    assert held(edna) == [] and sum(len(story.pictures) for story in stories(edna.book())) == 2
    edna.correct({"kind": "do_not_raise", "targets": [event_of(edna, "job")]})
    assert held(edna) == [("do_not_raise", LIFE["job"])]
    assert "laundry" not in repr(edna.book().milestones)


def test_chapters_are_stages_until_a_theme_is_named_and_keep_their_order(edna, memory):
    def titles(patient=edna):
        return [chapter.title for chapter in patient.book().chapters]

    assert titles() == ["Childhood", "Growing up", "Making my way", "Later life"]
    assert [one.time for one in edna.book().milestones] == ["1938", "1943", "1954", "1961", "2001"]
    edna.correct({"kind": "retheme", "targets": [event_of(edna, "wedding")], "name": "Owen and me"})
    assert "Owen and me" in titles()
    edna.arrange_book("theme")
    themes = edna.book().chapters[::-1]
    edna.arrange_book("theme", [one.id for one in themes])
    edna.arrange_book("stage", ["chapter:later", "chapter:young", "chapter:youth", "chapter:childhood"])
    enter(edna, {"move": "We moved to Rhyl in 1985."})
    assert titles() == ["Later life", "Making my way", "The middle years", "Growing up", "Childhood"]
    edna.forget("move", "wedding")
    edna.arrange_book("theme")
    assert titles() == [one.title for one in themes if one.title != "Owen and me"]
    copy = memory.patient("copy")
    copy.restore(edna.export(), same_person=True)
    assert titles(copy) == titles()


def test_a_wrong_choice_is_refused(edna):
    with pytest.raises(InputError, match="stage, theme, told"):
        edna.arrange_book("colour")
    with pytest.raises(InputError):
        edna.arrange_book("stage", "chapter:later")
    with pytest.raises(NotFoundError, match="no chapter"):
        edna.arrange_book("stage", ["chapter:middle"])
    for kind, target in [("include", "passage:job:0"), ("leave_out", "story:none:0"), ("include", "self")]:
        with pytest.raises(NotFoundError):
            edna.correct({"kind": kind, "targets": [target]})
    assert edna.export()["corrections"] == []


def test_an_interview_keeps_its_questions_and_can_be_read_exactly(memory):
    lines = [
        "Q: Um, where did you grow up?", "A: Uh, on a, on a farm near the", "Q: Mm-hmm.", "A: river Tay.",
        "Q: How is your mood?", f"A: {DISCLOSURE}", "Q: Do you have a plan to kill yourself?",
        "A: Not today.", "Q: Did you keep sheep?", "A: Mm.", "Q: What else?", "A: Hens, you know, and a pig.",
    ]  # fmt: skip
    patient = memory.patient("ian", language="en")
    interview(patient, lines)
    said = [(one.is_question, one.text) for one in stories(patient.book())[0].paragraphs]
    assert said == [
        (True, "Where did you grow up?"),
        (False, "On a farm near the river Tay."),
        (True, "Did you keep sheep?"),
        (False, "Mm."),
        (True, "What else?"),
        (False, "Hens, and a pig."),
    ]
    assert [words for _, words in held(patient)] == [DISCLOSURE, "Not today."]
    assert paragraphs(patient.book(exact=True)) == [line[3:] for line in lines[:4] + lines[8:]]


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("Ah, the smell of it. It was, you know, home.", "Ah, the smell of it. It was, you know, home."),
        ("Um, we had a mill. It was, um, home.", "We had a mill. It was home."),
    ],
)
def test_an_imported_recording_is_tidied_and_a_memoir_is_not(memory, tmp_path, written, printed):
    (tmp_path / "life.txt").write_text(written)
    arguments = [
        "--plain",
        "--date",
        "2024-01-01",
        "--language",
        "en",
        "--store",
        str(tmp_path / "clinic.db"),
    ]
    assert main(["import", "ann", str(tmp_path / "life.txt"), *arguments]) == 0
    assert paragraphs(memory.patient("ann").book()) == [printed]


def test_a_chat_gives_its_stories_and_lists_the_rest_and_a_clinicians_note_is_not_printed(memory):
    patient = memory.patient("ann", language="en")
    for key, text in enumerate(["Hello!", "I married Tom in Whitby in 1974."]):
        patient.reply(patient.add(text, session="chat", turn_id=str(key)).turn_id)
    patient.add("Seems confused today.", role="clinician")
    patient.add("Thank you all.", role="companion", speaker="Kim")
    assert sorted(paragraphs(patient.book())) == ["I married Tom in Whitby in 1974.", "Thank you all."]
    assert {story.told_by for story in stories(patient.book())} == {None, "Kim"}
    assert held(patient) == [("chat", "Hello!")]


def test_about_me_has_what_staff_need_and_no_disclosure(edna):
    enter(edna, {"low": DISCLOSURE})
    for target in (person(edna, "Victor"), event_of(edna, "low")):
        edna.correct({"kind": "do_not_raise", "targets": [target]})
    edna.correct({"kind": "claim", "field": "interest", "name": "strong tea"})
    edna.correct({"kind": "claim", "field": "medication", "name": "warfarin"})
    page = edna.about_me()
    lines = {section.name: [line.text for line in section.lines] for section in page.sections}
    assert lines["people"] == ["Owen (husband)"]
    assert lines["likes"] == ["Strong tea", "I love gardening."]
    assert "laundry" in lines["work"][0]
    assert lines["avoid"] == ["Victor (brother)", "A private matter: please ask my clinician"]
    assert "warfarin" not in repr(page)


def test_the_next_questions_come_from_the_gaps(edna, memory):
    def asked():
        return " ".join(one.question for one in edna.ask_next(now="2025-01-01T00:00:00"))

    assert "forties and fifties" in asked() and "How did you meet the person" in asked()
    assert not any(told in asked() for told in ("wedding", "school", "first work", "parent"))
    enter(edna, {"move": "We moved to Rhyl in 1985."})
    edna.correct({"kind": "do_not_raise", "targets": [person(edna, "Owen")]})
    assert "between 1962 and 1984" in asked()
    assert not any(told in asked() for told in ("forties", "Owen", "meet the person"))
    new = memory.patient("Rosa", language="es")
    new.save()
    first = new.ask_next(language="en")[0]
    assert (first.question, first.why[:21]) == ("¿Cuándo y dónde naciste?", "With no date of birth")
