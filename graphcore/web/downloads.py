"""A patient's export as a file to download."""

from typing import Literal, get_args

import msgspec
from fastapi import Response

from graphcore.patient import Patient
from graphcore.web.book import book

Format = Literal["json", "html"]
FORMATS: tuple[Format, ...] = get_args(Format)


def download(patient: Patient, chosen: Format) -> Response:
    content = book(patient).encode() if chosen == "html" else msgspec.json.encode(patient.export())
    headers = {"Content-Disposition": f'attachment; filename="lifeweave.{chosen}"'}
    return Response(
        content, headers=headers, media_type="text/html" if chosen == "html" else "application/json"
    )
