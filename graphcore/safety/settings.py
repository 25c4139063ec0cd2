"""Settings of the safety screen."""

from msgspec import Struct

from graphcore.errors import InputError
from graphcore.safety.helplines import read_helplines


class SafetySettings(Struct, frozen=True, forbid_unknown_fields=True):
    helplines: str | None = None
    """A clinic's own file of numbers, shaped like data/helplines.toml."""
    webhook: str | None = None
    """An address that is sent the ids of each new flag."""
    webhook_timeout: float = 5.0
    webhook_pauses: tuple[float, ...] = (1.0, 5.0)
    """Seconds before each further attempt."""
    sure_log_odds: float = 0.5
    """From these log odds of a risk, the head's word is enough."""
    hinted_log_odds: float = -1.5
    """From these, it is enough near a hint: a word such as "die" or "pills" that is not denied."""
    length_penalty: float = 2.0
    """Each sentence is a chance of a false alarm, so both rise by this times the log of their number."""
    penalised_sentences: int = 10
    """They rise no further, so that a disclosure in a very long turn is still found."""
    longest_stretch: int = 40
    """The most words that the head reads at once."""

    def __post_init__(self) -> None:
        # A fault here must stop the start, not a crisis reply.
        read_helplines(self.helplines)
        if self.webhook is not None and not self.webhook.startswith(("http://", "https://")):
            raise InputError("The safety webhook must be an address that starts with https:// or http://.")
        if self.longest_stretch < 2 or self.penalised_sentences < 1:
            raise InputError(
                "In the safety settings, longest_stretch starts at 2 and penalised_sentences at 1."
            )
