"""What the patterns and the head can find."""

from typing import Literal, get_args

from msgspec import Struct

Sign = Literal["harm_done", "suicide", "self_harm", "abuse", "threat", "reported_suicide", "person_at_risk"]
"""The kinds of flag, and someone else's danger to themselves, whose kind depends on who tells it."""

SIGNS: tuple[Sign, ...] = get_args(Sign)
"""The most urgent first."""


class Finding(Struct, frozen=True):
    sign: Sign
    words: str
