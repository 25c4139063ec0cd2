"""Checks and resizes photos. Pillow is slow to load, so clinic/media.py imports this only when needed."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from math import ceil

from pi_heif import register_heif_opener
from PIL import Image, ImageOps

from graphcore.clinic.translations import Problem

SHOWN = ("JPEG", "PNG", "GIF", "WEBP")
CONVERTED = ("TIFF", "BMP", "HEIF")
"""Formats that are converted to JPEG: most browsers cannot show TIFF or HEIC, and BMP is large."""
CONVERTED_PIXELS = 6000
QUALITY = 88

register_heif_opener()


def photo_format(data: bytes, formats: Sequence[str] = SHOWN) -> str:
    """The photo's format, such as "jpeg". The whole file is decoded, so a damaged one is refused."""
    with _opened(data, formats) as photo:
        # A JPEG is then decoded at an eighth of its size.
        photo.draft(None, (1, 1))
        photo.load()
        # Phones write JPEG files that hold several pictures.
        return str(photo.format).lower().replace("mpo", "jpeg")


def for_a_browser(data: bytes) -> bytes:
    """The photo in a format that browsers show: a TIFF, BMP or HEIC becomes a JPEG."""
    is_shown = photo_format(data, SHOWN + CONVERTED).upper() in SHOWN
    return data if is_shown else redrawn(data, CONVERTED_PIXELS)


def redrawn(data: bytes, pixels: int) -> bytes:
    """The photo as an upright JPEG of at most `pixels` a side, without its place and time."""
    with _opened(data, SHOWN + CONVERTED) as original:
        scale = min(1, pixels / max(original.size))
        original.draft(None, (ceil(original.width * scale), ceil(original.height * scale)))
        # Damaged metadata fails in many ways, and none is a reason to lose the photo.
        with suppress(Exception):
            ImageOps.exif_transpose(original, in_place=True)
        # Pillow would clip 16 bits of grey to white.
        photo = (
            original.convert("I").point(lambda grey: grey / 256)
            if original.mode.startswith("I;16")
            else original
        )
        photo = photo.convert("RGBA" if photo.has_transparency_data else "RGB")
    photo.thumbnail((pixels, pixels))
    sheet, drawn = Image.new("RGB", photo.size, "white"), io.BytesIO()
    sheet.paste(photo, mask=photo if photo.mode == "RGBA" else None)
    sheet.save(drawn, "JPEG", quality=QUALITY)
    return drawn.getvalue()


@contextmanager
def _opened(data: bytes, formats: Sequence[str]) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(data), formats=tuple(formats)) as photo:
            yield photo
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, Image.DecompressionBombError):
        raise Problem("not_media") from None
