"""The addresses of a patient's pages."""

import re
from urllib.parse import quote, urlencode

# No percent-escape gets a slash or a lone dot past a browser, a proxy and the router.
_ESCAPES = {"~": "~0", "/": "~1", ".": "~2"}
_NEEDS_ESCAPE = re.compile(r"[~/]|^\.")
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}


def patient_url(patient_id: str, page: str = "brief", /, **query: object) -> str:
    segment = _NEEDS_ESCAPE.sub(lambda found: _ESCAPES[found[0]], patient_id)
    given = {name: value for name, value in query.items() if value is not None}
    return f"/patients/{quote(segment, safe='')}/{page}" + (f"?{urlencode(given)}" if given else "")


def patient_in(segment: str) -> str:
    return re.sub("~[012]", lambda found: _UNESCAPES[found[0]], segment)
