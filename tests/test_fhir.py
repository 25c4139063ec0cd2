import json
from base64 import b64decode
from datetime import date

import pytest
from fhirclient.models.bundle import Bundle
from fhirclient.models.fhirabstractbase import FHIRValidationError

from graphcore import Correction
from graphcore.exporters.formats import exported
from tests.clinical.courses import course

TOLD = """@ 2026-03-02
    P: I was born in 1961. I have asthma. I'm allergic to penicillin. I don't smoke.
    P: I take 20 mg of citalopram. I want to find a job.
    P: My mother had diabetes. She died in 2010.
    """


def resources(patient):
    """The bundle's resources by type, once fhirclient's strict models of R4 (4.0.1) have accepted it."""
    bundle = json.loads(exported(patient, "fhir"))
    assert Bundle(bundle, strict=True).as_json() == bundle
    urls = [entry["fullUrl"] for entry in bundle["entry"]]
    assert len(set(urls)) == len(urls)
    assert {one.partition('"')[0] for one in json.dumps(bundle).split('"reference": "')[1:]} <= set(urls)
    found = {}
    for entry in bundle["entry"]:
        found.setdefault(entry["resource"]["resourceType"], []).append(entry["resource"])
    return found


def source(resource):
    return [label["code"] for label in resource.get("meta", {}).get("security", [])]


def code(concept):
    return concept["coding"][0]["code"]


def test_the_library_refuses_what_is_not_r4():
    of_r5 = {"resourceType": "MedicationStatement", "status": "recorded", "medication": {}, "subject": {}}
    with pytest.raises(FHIRValidationError):
        Bundle({"type": "collection", "entry": [{"resource": of_r5}]}, strict=True)


def test_the_face_sheet_is_the_patients_report(memory):
    found = resources(course(memory, TOLD))
    assert all(source(one) == ["PATRPT"] for same in found.values() for one in same)
    [patient], [condition], [relative] = found["Patient"], found["Condition"], found["FamilyMemberHistory"]
    assert patient["birthDate"] == "1961"
    assert (condition["code"]["text"], code(condition["verificationStatus"])) == ("asthma", "unconfirmed")
    assert condition["asserter"] == {"reference": f"urn:uuid:{patient['id']}"}
    assert "“I have asthma.”" in condition["note"][0]["text"]
    assert "penicillin" in found["AllergyIntolerance"][0]["code"]["text"]
    assert found["Goal"][0]["lifecycleStatus"] == "active"
    assert (code(relative["relationship"]), relative["deceasedDate"]) == ("MTH", "2010")
    [denial] = [one for one in found["Observation"] if "smoke" in one["valueString"]]
    assert denial["valueString"].startswith("Denied") and "coding" not in denial["code"]


def test_ids_outlast_a_rebuild_and_a_change_of_dose(memory):
    patient = course(memory, TOLD)
    before = resources(patient)
    patient.add("The doctor has put the citalopram up to 30 mg.", said_at="2026-04-06T10:00:00")
    patient.rebuild()
    after = resources(patient)
    assert after["Condition"] == before["Condition"]
    new, old = after["MedicationStatement"]
    assert (old["id"], old["status"]) == (before["MedicationStatement"][0]["id"], "completed")
    assert (new["status"], new["dosage"]) == ("active", [{"text": "30 mg"}])


def test_what_others_said_is_not_the_patients_report(memory):
    patient = course(memory, "@ 2026-03-02\nP: Hello.")
    patient.correct(Correction("claim", field="medication", name="lithium\x07", amount="400 mg", by="Dr Gil"))
    [medicine] = resources(patient)["MedicationStatement"]
    assert (source(medicine), medicine["informationSource"]) == (["CLINRPT"], {"display": "Dr Gil"})
    assert "\x07" not in medicine["medicationCodeableConcept"]["text"]


def test_scores_have_their_loinc_codes_and_only_signed_notes_go(memory):
    patient = course(memory, "@ 2026-03-02\nP: Buongiorno.", "it")
    for name, total in (("PHQ-9", 0), ("GAD-7", 15), ("AUDIT", 8)):
        patient.add_score(name, total, day=date(2026, 3, 2), by="Dr Gil")
    patient.notes.write("Bozza.", by="Dr Gil")
    written = patient.notes.write("Meglio.", by="Dr Gil")
    patient.notes.sign(written.id, by="Dr Gil", revision=written.revision)
    patient.notes.add_addendum(written.id, "Più serena.", by="Dr Gil")
    found = resources(patient)
    totals = {code(one["code"]): one["valueQuantity"]["value"] for one in found["Observation"]}
    assert totals == {"44261-6": 0, "70274-6": 15, "75624-7": 8}
    [note] = found["DocumentReference"]
    assert "Più serena." in b64decode(note["content"][0]["attachment"]["data"]).decode()
    assert (source(note), note["authenticator"]) == (["CLINRPT"], {"display": "Dr Gil"})
    assert "DocumentReference" not in resources(patient.without_notes())
