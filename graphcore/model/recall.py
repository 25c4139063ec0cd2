"""What search keeps of each turn."""

from msgspec import Struct


class Passage(Struct, frozen=True):
    id: str
    """The turn's id."""
    terms: tuple[str, ...]
    vector: bytes
