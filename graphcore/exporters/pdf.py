"""Typesets a PDF with Typst, from a template in typst/ and plain data.

The data reaches the template as JSON, so a user's text is never read as markup. Nothing of it is written to
disk, and no template imports a package, so Typst fetches nothing.
"""

import io
import json
import re
import unicodedata
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import typst
from PIL import Image

from graphcore.clinic.translations import Problem
from graphcore.data.files import cache_folder
from graphcore.store.private_files import make_private_folder, write_private

TEMPLATES = Path(__file__).parent / "typst"
LAST_LATIN_LETTER = "ɏ"
PNG_PPI = 200

_TYPOGRAPHY = "‘’“”–—…€"
_ESCAPE = re.compile(r"\\(?:(u00[01][0-9a-f]|[bf])|.)")


def typeset(template: str, data: Mapping[str, object], images: Mapping[str, str]) -> bytes:
    """The PDF of typst/TEMPLATE.typ. `images` are SVG texts, which the template finds by their keys."""
    text = _without_controls(json.dumps(data, ensure_ascii=False))
    fonts = _fonts_for(text)
    sources = {
        "main.typ": (TEMPLATES / f"{template}.typ").read_bytes(),
        "style.typ": (TEMPLATES / "style.typ").read_bytes(),
    }
    inputs = {**images, "data": text}
    return typst.compile(sources, font_paths=fonts, sys_inputs=inputs)  # type: ignore[call-overload, no-any-return]


def svg_as_png(svg: str) -> bytes:
    source = (
        b'#set page(width: auto, height: auto, margin: 0pt)\n#image(bytes(sys.inputs.svg), format: "svg")'
    )
    return typst.compile(
        source, font_paths=_fonts(wide=True), format="png", ppi=PNG_PPI, sys_inputs={"svg": svg}
    )


def photo_as_svg(jpeg: bytes) -> str:
    """Typst takes only text from memory. The JPEG goes into the PDF as it is."""
    with Image.open(io.BytesIO(jpeg)) as photo:
        size = f'width="{photo.width}" height="{photo.height}"'
    href = f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}><image {size} href="{href}"/></svg>'


def _without_controls(encoded: str) -> str:
    """Control characters would be printed as boxes. JSON writes them as escapes."""
    return _ESCAPE.sub(lambda found: " " if found[1] else found[0], encoded)


def _fonts_for(text: str) -> typst.Fonts:
    """The fonts that can print the text's letters. If none can, that is an error, and not a row of boxes."""
    beyond_latin = sorted(one for one in set(text) if one > LAST_LATIN_LETTER and one not in _TYPOGRAPHY)
    fonts = _fonts(wide=bool(beyond_latin))
    if letters := [one for one in beyond_latin if unicodedata.category(one).startswith("L")]:
        try:
            # PDF/A forbids a missing glyph.
            probe = b"#set document(date: datetime.today())\n#sys.inputs.letters"
            typst.compile(
                probe, font_paths=fonts, pdf_standards="a-2b", sys_inputs={"letters": " ".join(letters)}
            )
        except typst.TypstError:
            raise Problem("no_font") from None
    return fonts


@cache
def _fonts(*, wide: bool) -> typst.Fonts:
    """Typst's own fonts, and if `wide`, those for other scripts and the system's, which are slow to list."""
    if not wide:
        return typst.Fonts(include_system_fonts=False)
    folder = cache_folder() / "fonts"
    if not (file := folder / "FiraGO-Regular.ttf").exists():
        from pymupdf_fonts import myfont

        make_private_folder(folder)
        write_private(file, myfont("figo"), replace=True)
    return typst.Fonts(font_paths=[folder])
