"""The formats in which a patient can be exported.

To add one, put its name in `FormatName` and a row in `FORMATS`, and label it under `[formats]` in
data/*/web/clinic.toml. `lifeweave export`, the REST API and the record page then offer it.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Literal, NamedTuple

from graphcore.exporters.documents import CONTENT_TYPES, DocumentFormat, book_file
from graphcore.exporters.writers import as_csv, as_graphml, as_json
from graphcore.patient import Patient


class ExportFormat(NamedTuple):
    content_type: str
    write: Callable[[Patient, datetime | None], bytes]


def _book(ending: DocumentFormat) -> ExportFormat:
    return ExportFormat(CONTENT_TYPES[ending], lambda patient, now: book_file(patient, ending).content)


def _fhir(patient: Patient, now: datetime | None) -> bytes:
    from graphcore.exporters.fhir import as_fhir  # Every command imports this module.

    return as_fhir(patient, now)


FormatName = Literal["json", "csv", "graphml", "html", "pdf", "docx", "fhir"]

FORMATS: dict[FormatName, ExportFormat] = {
    "json": ExportFormat(
        "application/json", lambda patient, now: as_json(patient.export(now=now, media=True))
    ),
    "csv": ExportFormat("text/csv", lambda patient, now: as_csv(patient.export(now=now, media=False))),
    "graphml": ExportFormat(
        "application/graphml+xml", lambda patient, now: as_graphml(patient.export(now=now, media=False))
    ),
    "fhir": ExportFormat("application/fhir+json", _fhir),
    "html": _book("html"),
    "pdf": _book("pdf"),
    "docx": _book("docx"),
}


def ending_of(format_name: FormatName) -> str:
    return ".fhir.json" if format_name == "fhir" else f".{format_name}"


def format_of(file_name: str) -> FormatName:
    """The format that a file's name asks for, or else JSON."""
    fitting = (one for one in FORMATS if file_name.lower().endswith((ending_of(one), f".{one}")))
    return max(fitting, key=lambda one: len(ending_of(one)), default="json")


def exported(patient: Patient, format_name: FormatName, now: datetime | None = None) -> bytes:
    """The content of the exported file. Facts are weighed as at `now`."""
    return FORMATS[format_name].write(patient, now)
