"""What search and reply selection keep of each turn."""

from msgspec import Struct


class Passage(Struct, frozen=True, gc=False):
    """One turn, as it is indexed for search."""

    id: str
    """The turn's id."""
    terms: tuple[str, ...]
    """For each content word, the keys that it is found by, joined by spaces."""
    vector: bytes
    starts: tuple[int, ...] = ()
    """Each content word's first character in the turn."""
    asked: tuple[int, ...] = ()
    """Which of the content words stand in a question."""
    signs: bytes = b""
    """Each content word's vector, at one bit a dimension."""
    first_person: bool = False
    """The speaker says "I", "my" or "we", or uses a verb in the first person."""
