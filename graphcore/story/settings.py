"""The life story's thresholds and choices of method."""

from typing import Literal

from msgspec import Struct


class StorySettings(Struct, frozen=True, forbid_unknown_fields=True):
    bilayer: bool = True
    """False compares tellings by their text vectors alone."""
    clustering: Literal["linkage", "d2e-ec"] = "linkage"
    relevance: Literal["features", "gat"] = "features"
    insertion: Literal["constraints", "greedy"] = "constraints"
    seed: int = 42

    element_edge: float = 0.65
    """Two elements are joined in the element map if their correlation is at least this."""
    candidates: int = 8
    """How many of a telling's nearest tellings are scored for a merge."""
    neighbourhood: int = 8
    """How many of the nearest tellings `add` compares a new one with."""
    merge: float = 0.7
    """Two tellings are merged if their probability of being one event is at least this."""
    merge_at_once: float = 0.85
    """The same for `add`. It is higher because `add` sees only a few tellings."""
    doubt: float = 0.05
    """Two events that stay apart are listed for review if that probability is at least this."""

    extend: float = 0.25
    """A new event joins its nearest event's topic if their affinity is at least this."""
    branch: float = 0.18
    """Topics are joined while the mean affinity of their events is at least this."""
    dbn_steps: int = 30
    dbn_rate: float = 0.002
    dbscan_cosine: float = 0.6
    dbscan_points: int = 2

    gat_first_hop: float = 0.4
    gat_second_hop: float = 0.6
    gat_steps: int = 20
    insertion_alpha: float = 0.5
    """In greedy insertion, the weight of the event before a gap against the one after it."""
    pull_sharpness: float = 6.0
    """How much more a closely related dated event attracts an undated one than others do."""
    pull_floor: float = 25.0
    """The weight of belonging with no dated event. An unrelated dated event weighs one."""
    pull_years: float = 10.0
    """How many years from a related event an undated one tends to lie."""
