"""Derived ids come from a turn's id and a character offset, so they survive a rebuild."""

from typing import Literal

IdKind = Literal["unit", "entity", "relation", "claim", "telling", "event", "topic", "homework", "point"]

SELF = "self"


def derived_id(kind: IdKind, turn_id: str, offset: int) -> str:
    return f"{kind}:{turn_id}:{offset}"


def entered_claim_id(correction_id: str) -> str:
    """The id of the claim that a clinician's correction makes. It names no turn."""
    return f"claim::{correction_id.rpartition(':')[2]}"


def entered_relative_id(correction_id: str) -> str:
    """The id of the relative whom a clinician's correction adds to the genogram. It names no turn."""
    return f"entity::{correction_id.rpartition(':')[2]}"


def kind_of(record_id: str) -> str:
    return "entity" if record_id == SELF else record_id.partition(":")[0]


def turn_of(record_id: str) -> str:
    """The turn that a derived id comes from; empty for `SELF`."""
    return record_id.partition(":")[2].rpartition(":")[0]
