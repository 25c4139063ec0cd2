"""How live conversations are kept."""

from typing import Annotated

from msgspec import Meta, Struct


class ChatSettings(Struct, frozen=True, forbid_unknown_fields=True):
    quiet_minutes: Annotated[float, Meta(gt=0)] = 30.0
    """A silence this long ends a session, and the life story is then consolidated."""
    slot_facts: int = 3
    """How many facts the slot `lifeweave_recent` quotes."""
    slot_people: int = 5
    """How many people the slot `lifeweave_people` names."""
    messages_a_minute: Annotated[int, Meta(ge=1)] = 120
    """How many messages one patient may send in any minute."""
    characters_a_minute: Annotated[int, Meta(ge=20_000)] = 100_000
    """And how many characters in all. It cannot be less than the longest turn."""
