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
    """Two elements are joined in the element map from this correlation."""
    candidates: int = 8
    """How many of a telling's nearest are weighed for a merge."""
    neighbourhood: int = 8
    """How many tellings round a new one `add` refines."""
    merge: float = 0.7
    """Tellings are merged from this probability of being one event."""
    merge_at_once: float = 0.85
    """The same for `add`, which sees too little of the life to be as sure."""
    doubt: float = 0.3
    """From this probability, events that stay apart wait for review."""

    extend: float = 0.25
    """A new event joins the branch of its nearest from this affinity, and else starts its own."""
    branch: float = 0.13
    """Branches are joined while their events' mean affinity is at least this."""
    dbn_steps: int = 30
    dbn_rate: float = 0.002
    dbscan_cosine: float = 0.75
    dbscan_points: int = 2

    gat_first_hop: float = 0.4
    gat_second_hop: float = 0.6
    gat_steps: int = 20
    insertion_alpha: float = 0.5
    """The share of the earlier side in a gap's relevance."""
    pull_sharpness: float = 6.0
    """How much more a closely related dated event says of an undated one than a distant one does."""
    pull_floor: float = 25.0
    """An event with no relevance pulls by one; this much is kept for belonging with none of them."""
    pull_years: float = 10.0
    """How far from a related event an undated one tends to lie."""
