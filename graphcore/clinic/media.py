"""Which files count as photos and videos, what they are named, and how an export holds them."""

import hashlib
import re
from collections.abc import Container, Mapping
from pathlib import Path

from msgspec import Struct

from graphcore.clinic.translations import Problem
from graphcore.errors import InputError
from graphcore.model.validation import LARGEST_FILE_MB, checked_text, shaped

LONGEST_CAPTION = 500
VIDEO_SIGNATURES = {
    "mp4": re.compile(rb"....ftyp(?:iso.|mp4.|avc1|M4V |qt  )", re.DOTALL),
    "webm": re.compile(rb"\x1a\x45\xdf\xa3"),
}


class Medium(Struct, frozen=True, omit_defaults=True):
    """A photo or a video as an export holds it. The export lists them in their order."""

    turn_id: str
    data: bytes
    caption: str = ""
    offset: int | None = None


def content_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def content_type(file: Path) -> str:
    ending = file.suffix.removeprefix(".")
    return f"{'video' if ending in VIDEO_SIGNATURES else 'image'}/{ending}"


def file_name(data: bytes) -> str:
    """The name to store a photo or video under: its content's digest and its real type.

    Anything else is refused, so a page or a script cannot be uploaded under a photo's name.
    """
    from graphcore.clinic.photos import photo_format

    return f"{content_digest(data)}.{_video_ending(data) or photo_format(data)}"


def storable(data: bytes) -> bytes:
    """The photo or video as it will be stored."""
    from graphcore.clinic.photos import for_a_browser

    return data if _video_ending(data) else for_a_browser(data)


def checked_medium(name: str, data: bytes) -> bytes:
    """`storable`, with an error that names the file, since it may be one of many."""
    try:
        return storable(data)
    except Problem as problem:
        raise problem.about(name) from None


def checked_caption(caption: object) -> str:
    return checked_text("The caption", caption, LONGEST_CAPTION).strip()


def read_medium(path: Path) -> bytes:
    with path.open("rb") as file:
        return checked_medium(str(path), file.read(LARGEST_FILE_MB * 2**20 + 1))


def exported_media(exported: Mapping[str, object], turn_ids: Container[str]) -> list[Medium]:
    """The export's photos and videos, all checked before any of the export is stored."""
    media = shaped("The export's media", exported.get("media", []), list[Medium])
    for medium in media:
        if medium.turn_id not in turn_ids:
            raise InputError(
                "The export is damaged: it has a photo or a video that belongs to no turn. Export it again."
            ).shown_as("damaged_export")
        file_name(medium.data)
        checked_caption(medium.caption)
    return media


def _video_ending(data: bytes) -> str | None:
    """The file ending for a video, or None if the data is no video. Refuses data that is too large."""
    if len(data) > LARGEST_FILE_MB * 2**20:
        raise Problem("file_too_large", 413, megabytes=LARGEST_FILE_MB)
    return next((ending for ending, signature in VIDEO_SIGNATURES.items() if signature.match(data)), None)
