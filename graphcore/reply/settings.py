"""How the agent talks."""

from msgspec import Struct


class ReplySettings(Struct, frozen=True, forbid_unknown_fields=True):
    templates: str | None = None
    """A folder of a clinic's own templates."""
