"""An export as a download."""

from fastapi import Response

from graphcore.patient import Patient
from graphcore.web.exports import Format, exported

CONTENT_TYPES: dict[Format, str] = {
    "json": "application/json",
    "csv": "text/csv",
    "graphml": "application/graphml+xml",
    "html": "text/html",
}


def download(patient: Patient, chosen: Format) -> Response:
    """The file's name leaves out the patient's: it would stay in the browser's list of downloads."""
    headers = {"Content-Disposition": f'attachment; filename="lifeweave.{chosen}"'}
    return Response(exported(patient, chosen), headers=headers, media_type=CONTENT_TYPES[chosen])
