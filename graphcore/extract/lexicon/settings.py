"""Settings of the lexicon. Nothing leaves the machine unless a source is named."""

from typing import Literal

from msgspec import Struct

Source = Literal["conceptnet", "babelnet"]


class LexiconSettings(Struct, frozen=True, forbid_unknown_fields=True):
    sources: tuple[Source, ...] = ()
    """Asked in this order about a common noun that the shipped lexicon lacks."""
    conceptnet_url: str = "https://api.conceptnet.io"
    babelnet_url: str = "https://babelnet.io/v9"
    """Its key is read from the variable BABELNET_KEY."""
    timeout_seconds: float = 2.0
    retry_after_seconds: float = 300.0
    """A source that failed is left alone for this long, so that it cannot slow every turn."""
