"""Derived ids come from a turn's id and a character offset, so they survive a rebuild."""

from typing import Literal

IdKind = Literal["unit", "entity", "relation", "claim", "telling", "event", "topic"]

SELF = "self"


def derived_id(kind: IdKind, turn_id: str, offset: int) -> str:
    return f"{kind}:{turn_id}:{offset}"


def kind_of(record_id: str) -> str:
    return "entity" if record_id == SELF else record_id.partition(":")[0]


def turn_of(record_id: str) -> str:
    """The turn that a derived id comes from; empty for `SELF`."""
    return record_id.partition(":")[2].rpartition(":")[0]
