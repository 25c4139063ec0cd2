"""What the parser needs of a runtime."""

from typing import Protocol

from graphcore.language.scheme import Floats, Integers
from graphcore.language.subwords import Splitter


class Engine(Protocol):
    """One text at a time: int8 scales are set by the whole input, so a batch would change the result."""

    splitter: Splitter

    def encode(self, ids: Integers) -> Floats:
        """[subword, layer, width]"""

    def score(self, layers: Floats, keys: Integers, flags: Floats) -> tuple[Floats, Floats, Floats]:
        """The parser's tags, arcs and labels."""
