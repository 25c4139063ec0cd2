"""Settings of the safety screen."""

from msgspec import Struct

from graphcore.safety.helplines import read_helplines


class SafetySettings(Struct, frozen=True, forbid_unknown_fields=True):
    helplines: str | None = None
    """A clinic's own file of numbers, shaped like data/helplines.toml."""
    risk_threshold: float = 0.5
    """The head's probability of any risk from which a turn is flagged. Patterns flag whatever it is."""

    def __post_init__(self) -> None:
        # A faulty file must stop the start, not a crisis reply.
        read_helplines(self.helplines)
