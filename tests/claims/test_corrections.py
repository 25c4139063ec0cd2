"""A clinician's corrections of claims, relations and people, through the public calls."""

from datetime import UTC, date, datetime, timedelta

import pytest

from graphcore import Correction, InputError, Memory, ModelError, NotFoundError
from graphcore.pipeline import rederive
from tests.clinics import NOW, graph_of, opened_clinic, told
from tests.store.disk import files
from tests.store.released import sqlite_store

FIFTY, HUNDRED = "I take 50 mg of sertraline.", "I take 100 mg of sertraline."
ANNA = ["My friend Anna moved to York in 1990.", "My friend Anna rang me yesterday."]


@pytest.fixture(scope="module")
def clinic(request, tmp_path_factory):
    with opened_clinic("sqlite", request, tmp_path_factory.mktemp("claims")) as opened:
        yield opened


def telling(clinic, *sessions):
    """A new patient who says each line, or list of lines, a month after the last. Ids are "0-0" and so on."""
    patient = clinic.patient()
    for month, lines in enumerate(sessions):
        start = NOW + timedelta(days=31 * (month - len(sessions)))
        said = [lines] if isinstance(lines, str) else lines
        patient.add_many(told(said, start, f"{month}-", str(month)), consolidate=True)
    return patient


def lines(patient, field, **options):
    return [one for one in patient.face_sheet(**options).entries if one.field == field and one.current]


def values(patient, field, **options):
    return [one.value for one in lines(patient, field, **options)]


def person(patient, name):
    [found] = [one for one in patient.people() if name in one.aliases]
    return found


def add(patient, field, value, amount=None, **more):
    return patient.correct({"kind": "claim", "field": field, "name": value, "amount": amount, **more})


def test_rejecting_a_dose_brings_back_the_one_before_until_it_is_undone(clinic):
    patient = telling(clinic, FIFTY, HUNDRED)
    [line] = lines(patient, "medication")
    assert (line.value, line.since_text) == ("sertraline 100 mg", "2026-01")
    made = patient.correct(Correction("reject", line.claim_ids))
    patient.rebuild()
    assert values(patient, "medication") == ["sertraline 50 mg"]
    patient.undo(made.id)
    assert lines(patient, "medication") == [line]


@pytest.mark.parametrize(
    ("kind", "place", "left"),
    [("confirm", 0, 50), ("confirm", 1, 100), ("reject", 0, 100), ("reject", 1, 50)],
)
def test_a_conflict_is_reviewed_with_its_words_until_a_verdict_settles_it(clinic, kind, place, left):
    patient = telling(clinic, [FIFTY, HUNDRED])
    [doubt] = [one for one in patient.review() if one.claims]
    assert (doubt.kind, doubt.events) == ("conflict", [])
    assert [claim.quote.words for claim in doubt.claims] == [FIFTY, HUNDRED]
    assert [one.disputed for one in lines(patient, "medication")] == [True, True]
    patient.correct(Correction(kind, (doubt.claims[place].id,)))
    [line] = lines(patient, "medication")
    assert (line.value, line.disputed, line.confirmed) == (f"sertraline {left} mg", False, kind == "confirm")
    assert not any(one.claims for one in patient.review())


def test_the_first_quotation_of_a_line_gives_its_dose(clinic):
    [line] = lines(telling(clinic, FIFTY, "I take sertraline."), "medication")
    assert [quote.words for quote in line.quotes] == [FIFTY, "I take sertraline."]


def test_a_rejected_line_stays_rejected_when_one_of_its_turns_is_forgotten(clinic):
    patient = telling(clinic, FIFTY, FIFTY)
    patient.correct(Correction("reject", lines(patient, "medication")[0].claim_ids))
    patient.forget("0-0")
    assert values(patient, "medication") == []
    assert [one["quotes"] for one in patient.export()["corrections"]] == [["1-0"]]
    patient.forget("1-0")
    assert patient.export()["corrections"] == []


def test_an_added_claim_is_the_clinicians_outranks_the_patients_and_is_kept_from_the_agent(clinic):
    patient = telling(clinic, [FIFTY, HUNDRED])
    made = add(patient, "medication", "Sertraline", "75 mg at night", by="Dr Vale", first=date(2026, 2, 3))
    [line] = lines(patient, "medication")
    assert (line.value, line.since_text, line.quotes) == ("Sertraline 75 mg at night", "2026-02-03", ())
    assert (line.entered.by, line.entered.correction_id, line.confirmed) == ("Dr Vale", made.id, True)
    assert not any(one.claims for one in patient.review())
    assert values(patient, "medication", now=NOW) == [line.value]
    assert line.value not in values(patient, "medication", now=datetime(2026, 2, 1, tzinfo=UTC))
    asked = patient.add("What did I tell you about sertraline?")
    given = patient.context() + patient.context("sertraline") + patient.reply(asked.turn_id).text
    assert "sertraline" in given
    assert "75 mg" not in given


def test_what_the_patient_says_afterwards_still_changes_an_added_dose(clinic):
    patient = telling(clinic, "I live in Leeds.")
    add(patient, "medication", "sertraline", "50 mg")
    patient.add(HUNDRED)
    [line] = lines(patient, "medication")
    assert (line.value, line.entered) == ("sertraline 100 mg", None)
    assert [(old.value, bool(old.entered)) for old in line.history] == [("sertraline 50 mg", True)]


def test_an_added_claim_with_an_end_ends_only_what_was_told_before_it(clinic):
    patient = telling(clinic, FIFTY)
    add(patient, "medication", "sertraline", first=date(2010, 1, 1), last=date(2012, 12, 31))
    entries = patient.face_sheet().entries
    assert [(one.current, one.since_text, one.until_text) for one in entries] == [
        (True, "", ""),
        (False, "2010", "2012"),
    ]
    add(patient, "medication", "sertraline", last=date(2026, 3, 1))
    assert values(patient, "medication") == []


def test_a_claim_can_be_added_before_the_patient_has_said_anything(clinic):
    patient, copy = clinic.patient(), clinic.patient()
    patient.save()
    add(patient, "lives_in", "York")
    add(patient, "lives_in", "Hull")
    copy.restore(patient.export(), same_person=True)
    patient.add(FIFTY)
    assert values(patient, "lives_in") == values(copy, "lives_in") == ["Hull"]


def test_a_false_relation_leaves_all_but_the_turn_and_takes_its_claims(clinic):
    patient = telling(clinic, ["I broke my leg in 1985. I married Tom in 1990.", "I live in Leeds."])
    before = graph_of(patient)
    false = [one.id for one in patient.relations() if one.lemma in ("break", "live")]
    made = patient.correct(Correction("reject", tuple(false)))
    assert [(one.order, one.lemma) for one in patient.relations()] == [(0, "marry")]
    reads = (patient.recent(), patient.brief(now=NOW), patient.face_sheet(), patient.timeline())
    shown = repr((*reads, patient.context(), patient.context("broken leg in Leeds")))
    assert "Tom" in shown
    assert "my leg" not in shown
    assert "Leeds" not in shown
    assert patient.answer("When did I break my leg?") is None
    assert patient.answer("Where do I live?") is None
    asked = patient.add("What did I tell you about Leeds?", turn_id="asked")
    assert "live in Leeds" not in patient.reply(asked.turn_id).text
    assert patient.search("Leeds")[0].text in ("I live in Leeds.", "What did I tell you about Leeds?")
    patient.forget("asked")
    patient.undo(made.id)
    assert graph_of(patient) == before


def test_a_new_role_keeps_all_that_was_said_of_the_person_and_is_not_told_to_the_agent(clinic):
    patient = telling(clinic, *ANNA)
    patient.correct(Correction("role", (person(patient, "Anna").id,), "sorella"))
    patient.add(ANNA[1])
    anna = person(patient, "Anna")
    assert (anna.relationship, anna.mentions) == ("sister", 3)
    assert "sister" not in patient.context("Anna")


def test_what_is_no_person_leaves_the_whos_who_for_good(clinic):
    patient = telling(clinic, *ANNA)
    made = patient.correct(Correction("no_person", (person(patient, "Anna").id,)))
    patient.add(ANNA[1])
    assert patient.people() == []
    patient.undo(made.id)
    assert person(patient, "Anna").mentions == 3


def test_a_death_and_a_family_history_move_with_the_first_mention_and_go_with_the_last(clinic):
    patient = telling(clinic, *(line.replace("friend", "sister") for line in ANNA))
    anna = person(patient, "Anna").id
    patient.correct(Correction("died", (anna,), first=date(2026, 2, 20)))
    add(patient, "condition", "diabetes", targets=[anna])
    patient.forget("0-0")
    assert person(patient, "Anna").died
    [relative] = patient.face_sheet().family
    assert [(one.field, one.since) for one in relative.entries] == [
        ("died", date(2026, 2, 20)),
        ("condition", None),
    ]
    assert "Anna" not in patient.context("Anna"), (
        "the agent must neither break the news nor take her for alive"
    )
    patient.forget("1-0")
    assert patient.export()["corrections"] == patient.export()["claims"] == []


def test_a_death_does_not_stay_with_someone_else_once_a_merge_is_undone(clinic):
    patient = telling(clinic, ANNA[0], "My neighbour Rosa rang me.")
    anna, rosa = (person(patient, name).id for name in ("Anna", "Rosa"))
    patient.correct(Correction("died", (rosa,)))
    merge = patient.correct(Correction("merge", (anna, rosa)))
    assert [one.died for one in patient.people()] == [True]
    patient.undo(merge.id)
    assert [person(patient, name).died for name in ("Anna", "Rosa")] == [False, True]


def test_alive_overrules_what_was_said_so_far_but_not_a_later_death(clinic):
    patient = telling(clinic, "My mother died in 2019.")
    patient.correct(Correction("alive", (person(patient, "mother").id,)))
    assert (person(patient, "mother").died, patient.face_sheet().family) == (False, ())
    patient.add("My mother died yesterday.")
    assert person(patient, "mother").died
    assert patient.face_sheet().family


@pytest.mark.parametrize(("place", "died"), [(0, True), (1, False)])
def test_the_whos_who_and_the_sheet_agree_on_a_disputed_death(clinic, place, died):
    patient = telling(clinic, "My mother died in 2019.", "My mother didn't die.")
    [doubt] = [one for one in patient.review() if one.claims]
    assert doubt.holder == "mother"
    patient.correct(Correction("confirm", (doubt.claims[place].id,)))
    assert person(patient, "mother").died == bool(patient.face_sheet().family) == died
    assert not any(one.claims for one in patient.review())


def test_an_age_gives_way_to_a_date_of_birth_and_that_to_the_patients_details(clinic):
    patient = telling(clinic, "I am 74.", "When I was ten I broke my arm.")
    [age] = lines(patient, "born")
    assert (age.value, age.said_on) == ("74 years old", date(2025, 12, 30))
    patient.correct(Correction("born", first=date(1940, 5, 6)))
    assert values(patient, "born") == ["1940-05-06"]
    assert [one.when[0].year for one in patient.relations() if one.lemma == "break"] == [1950]
    stated = clinic.memory.patient(patient.id, born="1941-01-02")
    stated.save()
    assert values(stated, "born") == ["1941-01-02"]
    with pytest.raises(InputError, match="details have a date of birth"):
        stated.correct(Correction("born", first=date(1942, 1, 1)))


def test_a_defined_word_is_used_by_the_sheet_and_by_search(clinic):
    patient = telling(clinic, ["I smoke P every day.", *ANNA])
    made = patient.correct(Correction("define", name="methamphetamine", word="P"))
    [value] = values(patient, "substance")
    assert "p (methamphetamine)" in value.lower()
    assert values(patient, "medication") == []
    assert [patient.search(query)[0].turn_id for query in ("methamphetamine", "meth")] == ["0-0", "0-0"]
    patient.undo(made.id)
    assert "methamphetamine" not in repr(patient.export())


def test_a_defined_word_names_what_its_clause_left_unnamed(clinic):
    patient = telling(clinic, ["I use P at weekends.", "I hate Q."])
    for word, meaning in (("P", "methamphetamine"), ("Q", "heroin")):
        patient.correct(Correction("define", name=meaning, word=word))
    [value] = values(patient, "substance")
    assert "P (methamphetamine)" in value


def test_all_of_them_survive_an_export_which_is_of_format_2_only_because_of_them(clinic):
    patient, copy = telling(clinic, [FIFTY, "I live in Leeds.", "I take P.", *ANNA]), clinic.patient()
    assert patient.export()["format"] == 1
    anna = person(patient, "Anna").id
    for correction in (
        Correction("confirm", lines(patient, "medication")[0].claim_ids),
        Correction("reject", (patient.relations()[1].id,)),
        Correction("claim", name="asthma", field="condition"),
        Correction("role", (anna,), "sister"),
        Correction("born", (anna,), first=date(1950, 1, 1), last=date(1950, 12, 31)),
        Correction("died", (anna,)),
        Correction("define", name="methamphetamine", word="P"),
    ):
        patient.correct(correction)
    assert patient.export()["format"] == 2
    copy.restore(patient.export(), same_person=True)
    assert graph_of(copy) == graph_of(patient)
    assert copy.face_sheet() == patient.face_sheet()


def test_a_verdict_takes_effect_when_it_is_restored_onto_turns_that_are_stored(clinic):
    patient, copy = telling(clinic, "I live in Leeds.", FIFTY), clinic.patient()
    copy.restore(patient.export(), same_person=True)
    patient.correct(Correction("reject", (patient.relations()[0].id,)))
    copy.restore(patient.export(), same_person=True)
    assert graph_of(copy) == graph_of(patient)


@pytest.fixture(scope="module")
def refusing(clinic):
    return telling(clinic, ANNA[0])


@pytest.mark.parametrize(
    ("correction", "message"),
    [
        ({"kind": "confirm"}, "Nothing was chosen"),
        ({"kind": "confirm", "targets": ["relation:0-0:15"]}, "Only a claim can be confirmed"),
        ({"kind": "reject", "targets": ["self"]}, "Only a claim or a relation can be rejected"),
        ({"kind": "reject", "targets": ["claim:gone:0"]}, "has no 'claim:gone:0'"),
        ({"kind": "claim", "name": "x", "field": "shoe_size"}, "field must be one of name, lives_in"),
        ({"kind": "claim", "name": " ", "field": "goal"}, "value is empty"),
        ({"kind": "claim", "name": "x" * 201, "field": "goal"}, "limit is 200"),
        ({"kind": "claim", "name": "x", "field": "goal", "first": "2190-01-01"}, "in the future"),
        ({"kind": "claim", "name": "x", "field": "goal", "targets": ["entity:gone:0"]}, "has no"),
        ({"kind": "claim", "name": "x", "field": "goal", "targets": ["event:0-0:0"]}, "about one person"),
        ({"kind": "born"}, "No date was given"),
        ({"kind": "born", "first": "1950-01-02", "last": "1950-01-01"}, "after the last day"),
        ({"kind": "died"}, "Nothing was chosen"),
        ({"kind": "died", "targets": ["self"]}, "other than the patient"),
        ({"kind": "died", "targets": ["entity:0-0:24"]}, "no person or pet"),
        ({"kind": "role", "targets": ["entity:0-0:3"], "name": "teapot"}, "role is not known"),
        ({"kind": "define", "name": "heroin"}, "word is empty"),
        ({"kind": "define", "name": "heroin", "word": "?"}, "no letters"),
        ({"kind": "alive", "targets": ["entity:0-0:3"], "amount": "5"}, "takes no field or amount"),
        ({"kind": "rename", "targets": ["entity:0-0:3"], "name": "Ann", "word": "x"}, "takes no word"),
    ],
)
def test_a_bad_correction_is_refused_with_the_reason(refusing, correction, message):
    with pytest.raises((InputError, NotFoundError), match=message):
        refusing.correct(correction)
    assert refusing.export()["corrections"] == []


def test_no_byte_of_a_claim_is_left_after_forgetting_or_undoing(memory, tmp_path):
    patient = memory.patient("ruth", language="en")
    patient.add(FIFTY, turn_id="first", said_at=NOW)
    patient.add("The doctor has put it up to 100.", said_at=NOW + timedelta(days=30))
    patient.undo(add(patient, "condition", "narcolepsy").id)
    assert b"narcolepsy" not in b"".join(files(tmp_path).values())
    assert values(patient, "medication")
    patient.forget("first")
    assert b"sertralin" not in b"".join(files(tmp_path).values())


def test_a_store_of_format_1_is_read_again_for_its_face_sheet_or_else_fails(tmp_path, monkeypatch):
    def fail(*arguments):
        raise ModelError("The model is missing.")

    with Memory.open(sqlite_store(tmp_path)[0]) as memory:
        ruth = memory.patient("ruth")
        with monkeypatch.context() as broken:
            broken.setattr(rederive, "derive_all", fail)
            with pytest.raises(ModelError, match="missing"):
                ruth.face_sheet()
            assert ruth.review()
        assert ruth.export()["claims"] == []
        sheet = ruth.face_sheet()
        assert sheet.details or [one for one in sheet.entries if one.quotes]
