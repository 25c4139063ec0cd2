"""Every format gives a dialogue whose short answers and cut sentences are understood."""

import json

import pytest

from graphcore.importers.importer import read_bytes, request_for
from graphcore.importers.transcript import ImportOptions
from tests.extract.expectations import unmet
from tests.importers.samples import DAY
from tests.importers.test_readers import document, workbook

TALKS = {
    "en": (
        ["Do you smoke?", "No.", "And your health?", "I was diagnosed with", "Mm-hm.", "diabetes in 2010."],
        "self/smoke/*/negated ; self/diagnose/diabetes/happened/2010",
    ),
    "it": (
        ["Quanti figli hai?", "Tre.", "Mi racconti.", "Ci siamo trasferiti a", "Mh mh.", "Torino nel 1974."],
        "self/avere/figli/happened ; self/trasferire/Torino/happened/1974",
    ),
    "es": (
        ["¿Con quién vives?", "Con mi hermana.", "Cuénteme.", "Nos mudamos a", "Ajá.", "Sevilla en 1974."],
        "self/vivir/hermana/happened ; self/mudar/Sevilla/happened/1974",
    ),
}  # fmt: skip


def lines(layout, said, opening=""):
    return opening + "".join(layout.format(n=n + 1, who=who, text=text) for n, (who, text) in enumerate(said))


def chat(said):
    tiers = [("INV" if who == "Therapist" else "PAR", text.rstrip(".?") + ending(text)) for who, text in said]
    return lines("*{who}:\t{text}\n", tiers, "@UTF8\n@Begin\n@Participants:\tPAR Subject, INV Investigator\n")


def ending(text):
    """CHAT ends an interrupted utterance with a code."""
    return f" {text[-1]}" if text[-1] in ".?" else " +/."


def segments(said):
    listed = [{"start": n, "end": n + 1, "speaker": who, "text": text} for n, (who, text) in enumerate(said)]
    return json.dumps({"segments": listed})


def tracker(said):
    kinds = {"Therapist": "bot", "Client": "user"}
    events = [
        {"event": kinds[who], "text": text, "timestamp": 1710244800 + n} for n, (who, text) in enumerate(said)
    ]
    return json.dumps({"sender_id": "anna", "events": events})


FILES = {
    "session.txt": lambda said: lines("{who}: {text}\n", said),
    "dashes.txt": lambda said: (
        lines("[00:00:0{n}] {who}: {text}\n", said)
        .replace(f"{said[3][1]}\n", f"{said[3][1]}-\n")
        .replace(said[5][1], f"-{said[5][1]}")
    ),
    "session.csv": lambda said: lines('{who},"{text}"\n', said, "speaker,text\n"),
    "session.xlsx": lambda said: workbook(talk=[("speaker", "text"), *said]),
    "session.docx": lambda said: document([f"{who}: {text}" for who, text in said]),
    "teams.vtt": lambda said: lines(
        "00:00:0{n}.000 --> 00:00:0{n}.900\n<v {who}>{text}</v>\n\n", said, "WEBVTT\n\n"
    ),
    "zoom.srt": lambda said: lines("{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{who}: {text}\n\n", said),
    "session.cha": chat,
    "whisperx.json": segments,
    "records.json": lambda said: json.dumps([{"speaker": who, "text": text} for who, text in said]),
    "tracker.json": tracker,
    "WhatsApp Chat.txt": lambda said: lines("13/03/2024, 10:0{n} - {who}: {text}\n", said),
}


@pytest.mark.parametrize("language", TALKS)
@pytest.mark.parametrize("name", FILES)
def test_answers_and_cut_sentences_are_understood_in_every_format(memory, name, language):
    texts, expectations = TALKS[language]
    content = FILES[name](list(zip(("Therapist", "Client") * 3, texts, strict=True)))
    options = ImportOptions(day=None if name.startswith(("tracker", "WhatsApp")) else DAY)
    found = read_bytes(content if isinstance(content, bytes) else content.encode(), name, "anna", options)
    anna = memory.patient("anna", language=language, timezone="UTC")
    anna.import_files(request_for([(name, found)], options, {}, bring_back=False, other_patients=()))
    assert unmet(anna.export(), expectations) == []


def test_turns_that_are_added_one_at_a_time_are_understood_alike(memory):
    texts, expectations = TALKS["en"]
    anna = memory.patient("anna", language="en")
    for role, text in zip(("clinician", "patient") * 3, texts, strict=True):
        anna.add(text, role=role)
    assert unmet(anna.export(), expectations) == []
