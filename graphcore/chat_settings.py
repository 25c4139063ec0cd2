"""How live conversations are kept."""

from msgspec import Struct


class ChatSettings(Struct, frozen=True, forbid_unknown_fields=True):
    quiet_minutes: float = 30.0
    """A silence this long ends a session, and the life story is then consolidated."""
    slot_facts: int = 3
    """How many facts the slot `lifeweave_recent` quotes."""
    slot_people: int = 5
    """How many people the slot `lifeweave_people` names."""
