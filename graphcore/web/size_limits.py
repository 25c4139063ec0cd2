"""Limits on a request's size. A request that is too large is refused before the rest of it is read."""

import re

from fastapi import Request
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.formparsers import MultiPartParser as FormParser
from starlette.types import Message, Receive

from graphcore.clinic.translations import Problem
from graphcore.model.validation import LARGEST_FILE_MB

MB = 2**20
LARGEST_REQUEST_MB = 1
LARGEST_UPLOAD_MB = 200
UPLOADS = re.compile(r"/patients/[^/]+/(story|media|import)|/api/patients/[^/]+/(restore|photos|turns/batch)")

# Starlette would move a larger file into the system's temporary folder, whose blocks no erasure reaches.
FormParser.spool_max_size = LARGEST_UPLOAD_MB * MB


def within_limits(request: Request, receive: Receive) -> Receive:
    """Check the request's declared length, and return a `receive` that checks each uploaded file's size."""
    if "Transfer-Encoding" in request.headers:
        raise Problem("no_length", 411)
    length = int(request.headers.get("Content-Length", 0))
    megabytes = LARGEST_UPLOAD_MB if UPLOADS.fullmatch(request.scope["path"]) else LARGEST_REQUEST_MB
    if length > megabytes * MB:
        raise Problem("too_large", 413, megabytes=megabytes)
    boundary = parse_options_header(request.headers.get("Content-Type"))[1].get(b"boundary")
    return _FileMeter(receive, boundary) if boundary and length > LARGEST_FILE_MB * MB else receive


class _FileMeter:
    """Passes a multipart body on, and raises as soon as one file in it is too large."""

    def __init__(self, receive: Receive, boundary: bytes) -> None:
        self._receive = receive
        self._parser = MultipartParser(boundary, {"on_part_begin": self._begin, "on_part_data": self._count})
        self._size = 0

    async def __call__(self) -> Message:
        message = await self._receive()
        if body := message.get("body"):
            self._parser.write(body)
        return message

    def _begin(self) -> None:
        self._size = 0

    def _count(self, data: bytes, start: int, end: int) -> None:
        self._size += end - start
        if self._size > LARGEST_FILE_MB * MB:
            raise Problem("file_too_large", 413, megabytes=LARGEST_FILE_MB)
