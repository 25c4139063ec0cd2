"""The themes of a life, which name its topics. Nothing here loads a model."""

from msgspec import Struct

from graphcore.data.files import read_data


class LifeTheme(Struct, frozen=True, forbid_unknown_fields=True):
    types: tuple[str, ...]
    """The event types that usually belong to it."""
    sensitive: bool = False
    """A wrong guess could hurt, so a topic gets this name only if the classifier is sure."""


LIFE_THEMES = read_data("life_themes", dict[str, LifeTheme])
"""In the order in which a life usually comes to them."""
