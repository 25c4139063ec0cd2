"""The brief over a course of sessions, read as a therapist would read it."""

import pytest

from graphcore import Memory, Settings
from graphcore.clinical.sheet_changes import Change, change_labels
from tests.clinical.courses import course, on

HEADINGS = ("after_flags", "changes", "new", "due", "recurring", "quiet", "distressing")
COURSES = {
    "en": """
        @ 2026-03-02
        P: I take 20 mg of citalopram. I have terrible headaches.
        @ 2026-03-09
        P: The doctor has put the citalopram up to 40. I still have headaches.
        C: How is your mood?
        P: I want to kill myself.
        C: Have you made a plan?
        P: No. My dog needs me.
        C: Could you keep a sleep diary this week?
        P: Yes, I will.
        """,
    "it": """
        @ 2026-03-02
        P: Prendo 20 mg di citalopram. Soffro di emicrania.
        @ 2026-03-09
        P: Il medico mi ha aumentato il citalopram a 40. Ho ancora l'emicrania.
        C: Come va l'umore?
        P: Voglio uccidermi.
        C: Ha fatto un piano?
        P: No. Il mio cane ha bisogno di me.
        C: Potrebbe tenere un diario del sonno questa settimana?
        P: Sì, va bene.
        """,
    "es": """
        @ 2026-03-02
        P: Tomo 20 mg de citalopram. Tengo migrañas.
        @ 2026-03-09
        P: El médico me ha subido el citalopram a 40. Sigo teniendo migrañas.
        C: ¿Qué tal el ánimo?
        P: Quiero matarme.
        C: ¿Tiene un plan?
        P: No. Mi perro me necesita.
        C: ¿Podría llevar un diario de sueño esta semana?
        P: Sí, vale.
        """,
}


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    with Memory.open(tmp_path_factory.mktemp("brief") / "clinic.db", Settings(strict=True)) as memory:
        yield memory


def quoted(brief, *headings):
    return " ".join(line.quote.words for name in headings or HEADINGS for line in getattr(brief, name))


@pytest.mark.parametrize("language", COURSES)
def test_each_thing_stands_once_under_its_heading(clinic, language):
    patient = course(clinic, COURSES[language], language)
    brief = patient.brief(now=on("2026-03-16"))
    [flag], [answer], [homework], [complaint] = brief.flags, brief.after_flags, brief.due, brief.recurring
    assert answer.flag_id == flag.id
    [change] = [one for line in brief.changes for one in line.changes if one.field == "medication"]
    assert (change.kind, "20" in change.before, "40" in change.value) == ("changed", True, True)
    assert (answer.quote.turn_id, answer.quote.lead_in.turn_id) == ("t5", "t4")
    assert answer.quote.words.startswith("No. ")
    assert (homework.kind, homework.quote.role, complaint.sessions) == ("homework", "clinician", 2)
    assert flag.words not in quoted(brief)
    assert all(
        quoted(brief).count(line.quote.words) == 1 for name in HEADINGS for line in getattr(brief, name)
    )

    patient.acknowledge(flag.id, by="Dr Reed")
    brief = patient.brief(now=on("2026-03-16"))
    assert brief.flags == brief.after_flags == ()
    assert flag.words in quoted(brief, "changes", "new") and answer.quote.words in quoted(
        brief, "changes", "new"
    )


def test_good_news_of_a_bad_subject_is_not_distressing(clinic):
    script = """
        @ 2026-03-02
        P: My brother was arrested on Friday.
        C: And your health?
        P: I didn't have a single panic attack last week.
        C: And the tests?
        P: I had the biopsy on Monday and thankfully the tumour was benign.
        @ 2026-03-09
        C: What is new?
        P: I have joined a choir.
        """
    brief = course(clinic, script).brief(now=on("2026-03-16"))
    assert quoted(brief, "distressing") == "My brother was arrested on Friday."


def test_the_brief_covers_the_last_session_with_a_clinician_and_the_chats_since(clinic):
    script = """
        @ 2026-02-25
        C: What is new?
        P: I sold my boat.
        @ 2026-03-02
        C: What is new?
        P: My daughter had a baby on Sunday.
        @ 2026-03-20
        P: I crashed my car yesterday.
        """
    brief = course(clinic, script).brief(now=on("2026-03-30"))
    assert (str(brief.since), str(brief.last_session)) == ("2026-03-02", "2026-03-20")
    assert quoted(brief, "changes", "new") == "My daughter had a baby on Sunday. I crashed my car yesterday."


def test_a_label_repeats_no_new_value_and_names_what_was_replaced_or_ended():
    changes = [
        Change("lives_with", "new", "Ann"),
        Change("lives_with", "new", "two cats"),
        Change("lives_in", "changed", "Hull", "York"),
        Change("medication", "ended", "lithium"),
    ]
    assert change_labels(changes, "en") == ["Lives with", "Home: York → Hull", "Medicine, no longer: lithium"]
    assert change_labels(changes[2:3], "en", "We live in Hull now.") == ["Home (before: York)"]
