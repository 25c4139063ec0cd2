"""Writes the face sheet, the scores and the signed notes as a FHIR R4 bundle, for a clinic's own record.

What the patient told is labelled as their report, and no condition is given as confirmed. A resource's id
comes from the record behind it, so a later export updates what an earlier one brought.
"""

import re
import uuid
from base64 import b64encode
from collections.abc import Iterator
from datetime import datetime
from operator import attrgetter
from typing import Any

import msgspec

from graphcore.clinic.translations import words
from graphcore.clinical.face_sheet import Entry, FaceSheet, Relative, face_sheet
from graphcore.clinical.questionnaires import QUESTIONNAIRES, band_of
from graphcore.data.files import read_data
from graphcore.exporters.notes import text_of
from graphcore.model.entries import Note, Score
from graphcore.model.graph import Graph
from graphcore.model.in_order import spoken_language
from graphcore.model.text import fold
from graphcore.model.validation import moment
from graphcore.patient import Patient
from graphcore.time.years import interval_label

Resource = dict[str, Any]

NAMESPACE = uuid.UUID("6f1c0a52-8d0e-4a57-9c43-1b7e5d2f9a60")
HL7 = "http://terminology.hl7.org/CodeSystem/"
LOINC = "http://loinc.org"
LOINC_CODES = {
    "symptom": ("75325-1", "Symptom"),
    "occupation": ("11341-5", "History of Occupation"),
    "tobacco": ("11367-0", "History of Tobacco use"),
    "alcohol": ("11331-6", "History of Alcohol use"),
    "note": ("11506-3", "Progress note"),
}
"""By field or by substance."""
GOAL_STATUSES = {"set": "active", "done": "completed", "dropped": "cancelled"}

_PARTIAL_DATE = re.compile(r"\d{4}(-\d\d){0,2}")
_ALLERGY = re.compile(r"\ball?erg")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>#&|~]")
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def as_fhir(patient: Patient, now: datetime | None = None) -> bytes:
    """The bundle as JSON, with what had been said, filled in or signed by `now`."""
    patient.face_sheet(now=now)  # It reads the turns again if another version read them.
    bundle = patient.view(lambda graph: _Bundle(graph, moment(now, graph.profile)).whole())
    return msgspec.json.format(msgspec.json.encode(_pruned(bundle))) + b"\n"


def _pruned(value: Any) -> Any:
    """FHIR allows no null, no empty text, list or object, and no control character."""
    if isinstance(value, dict):
        return {key: kept for key, one in value.items() if (kept := _pruned(one)) not in (None, "", [], {})}
    if isinstance(value, list):
        return [kept for one in value if (kept := _pruned(one)) not in (None, "", [], {})]
    return _CONTROLS.sub(" ", value).strip() if isinstance(value, str) else value


def _coded(system: str, code: str, display: str | None = None, text: str | None = None) -> Resource:
    return {"coding": [{"system": system, "code": code, "display": display}], "text": text}


def _date(label: str) -> str | None:
    """A label that is a year, a month or a day. FHIR has no date for a span of years."""
    return label if _PARTIAL_DATE.fullmatch(label) else None


def _period(entry: Entry) -> Resource:
    start, end = _date(entry.since_text), _date(entry.until_text)
    if start and end and (end <= start or end.startswith(start)):
        start = None  # Which comes first could not be told from the dates.
    return {"start": start, "end": end}


class _Bundle:
    def __init__(self, graph: Graph, now: datetime) -> None:
        self.graph, self.now = graph, now
        self.language = spoken_language(graph) or "en"
        self.texts = words(self.language)
        self.patient = self._reference("patient")

    def whole(self) -> Resource:
        graph, sheet = self.graph, face_sheet(self.graph, self.now)
        scores = sorted(graph.scores.values(), key=attrgetter("day", "id"))
        signed = [one for one in graph.notes.values() if one.signed_at and one.signed_at <= self.now]
        signed = [one for one in signed if not one.addendum_to]
        resources = [
            self._patient(sheet),
            *self._lines(sheet),
            *map(self._relative, sheet.family),
            *(self._score(one) for one in scores if one.day <= sheet.day),
            *map(self._note, sorted(signed, key=attrgetter("signed_at", "id"))),
        ]
        return {
            "resourceType": "Bundle",
            "id": self._id("bundle"),
            "language": self.language,
            "type": "collection",
            "timestamp": self.now.isoformat(timespec="seconds"),
            "entry": [{"fullUrl": f"urn:uuid:{one['id']}", "resource": one} for one in resources],
        }

    def _id(self, key: str) -> str:
        return str(uuid.uuid5(NAMESPACE, f"{self.graph.patient_id}\n{key}"))

    def _reference(self, key: str) -> Resource:
        return {"reference": f"urn:uuid:{self._id(key)}"}

    def _resource(self, kind: str, key: str, source: str | None, **elements: Any) -> Resource:
        """`source` is a code for who reported it."""
        label = {"system": f"{HL7}v3-ObservationValue", "code": source} if source else None
        return {
            "resourceType": kind,
            "id": self._id(key),
            "meta": {"security": [label]},
            "identifier": [{"system": "urn:ietf:rfc:3986", "value": f"urn:uuid:{self._id(key)}"}],
            **elements,
        }

    def _patient(self, sheet: FaceSheet) -> Resource:
        told = [one for one in (*sheet.entries, *sheet.details) if one.current and not one.disputed]
        claims = (
            self.graph.claims[one] for entry in told if entry.field == "born" for one in entry.claim_ids
        )
        born = [_date(interval_label(one.born)) for one in claims if one.field == "born" and one.born]
        stated = self.graph.profile.born
        resource = self._resource(
            "Patient",
            "patient",
            "PATRPT",
            name=[{"text": one.value} for one in told if one.field == "name"],
            birthDate=stated.isoformat() if stated else max(filter(None, born), key=len, default=None),
            communication=[{"language": _coded("urn:ietf:bcp:47", self.language)}],
        )
        resource["identifier"].append({"use": "secondary", "value": self.graph.patient_id})
        return resource

    def _lines(self, sheet: FaceSheet) -> Iterator[Resource]:
        for entry in (*sheet.entries, *sheet.details):
            if entry.goal_state:
                yield self._goal(entry, GOAL_STATUSES[entry.goal_state])
            elif entry.field == "condition":
                yield self._condition(entry)
            elif entry.field == "medication":
                yield from map(self._medicine, (entry, *_earlier(entry)))
            elif entry.field != "name" and entry.claim_ids:
                yield self._observation(entry)
        yield from (self._observation(entry, is_denied=True) for entry in sheet.denied)

    def _line(self, kind: str, entry: Entry, **elements: Any) -> Resource:
        return self._resource(
            kind, entry.claim_ids[0], _source([entry]), note=self._sources(entry), **elements
        )

    def _informant(self, entry: Entry) -> Resource | None:
        if _source([entry]) == "PATRPT":
            return self.patient
        names = [entry.entered and entry.entered.by, *(one.speaker for one in entry.quotes)]
        return {"display": next(filter(None, names), None)}

    def _sources(self, entry: Entry) -> list[Resource]:
        """The words behind a line, and whether anyone has checked that they were read rightly."""
        said, notes = self.texts["fhir"], []
        for quote in entry.quotes[:1]:
            asked = f"({quote.lead_in.words}) " if quote.lead_in else ""
            notes.append(f"{self.texts['roles'][quote.role]}, {quote.day}: {asked}“{quote.words}”")
        if entry.entered:
            notes.append(
                self.texts["face_sheet"]["entered"].format(
                    name=entry.entered.by or "?", day=entry.entered.day
                )
            )
        else:
            notes.append(said["confirmed" if entry.confirmed else "unchecked"])
        notes += [said["disputed"]] * entry.disputed
        return [{"text": _MARKDOWN.sub(r"\\\g<0>", note)} for note in notes]

    def _condition(self, entry: Entry) -> Resource:
        status, period = "active" if entry.current else "inactive", _period(entry)
        told = {
            "code": {"text": entry.value},
            "asserter": self._informant(entry),
            "recordedDate": _told_on(entry),
        }
        if _ALLERGY.search(fold(entry.value)):
            return self._line(
                "AllergyIntolerance",
                entry,
                clinicalStatus=_coded(f"{HL7}allergyintolerance-clinical", status),
                verificationStatus=_coded(f"{HL7}allergyintolerance-verification", "unconfirmed"),
                patient=self.patient,
                **told,
            )
        return self._line(
            "Condition",
            entry,
            clinicalStatus=_coded(f"{HL7}condition-clinical", status),
            verificationStatus=_coded(f"{HL7}condition-ver-status", "unconfirmed"),
            subject=self.patient,
            onsetDateTime=period["start"],
            abatementDateTime=None if entry.current else period["end"],
            **told,
        )

    def _medicine(self, entry: Entry) -> Resource:
        claims = (self.graph.claims[one] for one in reversed(entry.claim_ids))
        dose = next((f"{one.amount} {one.frequency}" for one in claims if one.amount), "")
        return self._line(
            "MedicationStatement",
            entry,
            status="active" if entry.current else "completed",
            medicationCodeableConcept={
                "text": f"{entry.value} ({entry.generic})" if entry.generic else entry.value
            },
            subject=self.patient,
            effectivePeriod=_period(entry),
            dateAsserted=_told_on(entry),
            informationSource=self._informant(entry),
            dosage=[{"text": dose if dose.strip() in entry.value else None}],
        )

    def _goal(self, entry: Entry, status: str) -> Resource:
        return self._line(
            "Goal",
            entry,
            lifecycleStatus=status,
            description={"text": entry.value},
            subject=self.patient,
            expressedBy=self._informant(entry),
        )

    def _observation(self, entry: Entry, *, is_denied: bool = False) -> Resource:
        """A denial has no code, and says so in its value, so that no system can take it for the thing."""
        name = self.texts["fields"]["age" if entry.said_on else entry.field]
        keys = self.graph.claims[entry.claim_ids[0]].keys
        loinc = LOINC_CODES.get(keys[0] if entry.field == "substance" and keys else entry.field)
        state = "never" if is_denied else None if entry.current else "past"
        period = _period(entry) if state == "past" else {}
        is_bodily = entry.field in ("symptom", "measure", "condition", "medication")
        return self._line(
            "Observation",
            entry,
            status="final" if entry.confirmed else "preliminary",
            category=[_coded(f"{HL7}observation-category", "survey" if is_bodily else "social-history")],
            code=_coded(LOINC, *loinc, text=name) if loinc and not is_denied else {"text": name},
            subject=self.patient,
            effectivePeriod=period,
            effectiveDateTime=None if state == "past" else _told_on(entry),
            performer=[self._informant(entry)],
            valueString=f"{self.texts['states'][state].capitalize()}: {entry.value}"
            if state
            else entry.value,
        )

    def _relative(self, relative: Relative) -> Resource:
        concept = self.graph.entities[relative.id].concept or ""
        code = read_data("fhir_relatives", dict[str, str]).get(concept, "FAMMEMB")
        death = next((one for one in relative.entries if one.field == "died"), None)
        died_on = _date(death.since_text) if death else None
        return self._resource(
            "FamilyMemberHistory",
            relative.id,
            _source(list(relative.entries)),
            status="partial",
            patient=self.patient,
            name=relative.name,
            relationship=_coded(f"{HL7}v3-RoleCode", code),
            deceasedDate=died_on,
            deceasedBoolean=True if death and not died_on else None,
            note=self._sources(death) if death else None,
            condition=[
                {"code": {"text": one.value}, "note": self._sources(one)}
                for one in relative.entries
                if one.field != "died"
            ],
        )

    def _score(self, score: Score) -> Resource:
        questionnaire = QUESTIONNAIRES[score.instrument]
        return self._resource(
            "Observation",
            score.id,
            "PATRPT",
            status="final",
            category=[_coded(f"{HL7}observation-category", "survey")],
            code=_coded(LOINC, questionnaire.loinc, questionnaire.loinc_name, score.instrument),
            subject=self.patient,
            effectiveDateTime=score.day.isoformat(),
            issued=score.made_at.isoformat(timespec="seconds"),
            performer=[self.patient, {"display": score.by}],
            valueQuantity={
                "value": score.total,
                "unit": "score",
                "system": "http://unitsofmeasure.org",
                "code": "{score}",
            },
            interpretation=[{"text": self.texts["bands"][band_of(score.instrument, score.total)]}],
        )

    def _note(self, note: Note) -> Resource:
        """A note with its addenda. It is its signer's, and is not labelled as the patient's report."""
        assert note.signed_at
        text = b64encode(text_of(self.graph, note, self.language).encode()).decode()
        return self._resource(
            "DocumentReference",
            note.id,
            "CLINRPT",
            status="current",
            docStatus="final",
            type=_coded(LOINC, *LOINC_CODES["note"]),
            subject=self.patient,
            date=note.signed_at.isoformat(timespec="seconds"),
            author=[{"display": note.by}],
            authenticator={"display": note.signed_by},
            content=[{"attachment": {"contentType": "text/plain; charset=utf-8", "data": text}}],
            context={"period": {"start": note.day and note.day.isoformat()}},
        )


def _earlier(entry: Entry) -> Iterator[Entry]:
    """The doses that a line replaced, as past lines. Each keeps the id that it had while it held."""
    for old in entry.history:
        since, until = (day.isoformat()[:7] if day else "" for day in (old.since, old.until))
        yield Entry(
            entry.field,
            old.value,
            False,
            old.quotes,
            old.claim_ids,
            entered=old.entered,
            since_text=since,
            until_text=until,
        )


def _source(entries: list[Entry]) -> str | None:
    """Patient reported, clinician reported, or None for what only a companion said."""
    if any(quote.role == "patient" for entry in entries for quote in entry.quotes):
        return "PATRPT"
    return "CLINRPT" if any(entry.entered for entry in entries) else None


def _told_on(entry: Entry) -> str | None:
    days = [one.day for one in (*entry.quotes, entry.entered) if one]
    return max(days).isoformat() if days else None
