"""An entity's id is its first mention's. When that changes, the corrections of the entity follow it."""

from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from graphcore.model.ids import kind_of, turn_of
from graphcore.model.truth import Correction


class Mention(NamedTuple):
    entity_id: str
    word: str


Mentions = Mapping[str, Mention]
"""By the id that an entity first met there would have, in the order said."""


def concerns_entities(correction: Correction) -> bool:
    return kind_of(correction.targets[0]) == "entity"


def after_earlier_mentions(corrections: Iterable[Correction], mentions: Mentions) -> list[Correction]:
    """Those whose entity has turned out to be one that an older turn names."""
    moved = []
    for correction in filter(concerns_entities, corrections):
        # The mentions of merged entities all mean the kept one, and rightly so.
        kept = correction.targets[0] if correction.kind == "merge" else None
        now = {old: mentions[old].entity_id for old in correction.targets if old in mentions}
        if changes := {old: new for old, new in now.items() if new not in (old, kept)}:
            moved.append(_retargeted(correction, changes))
    return moved


def before_forgetting(
    corrections: Iterable[Correction], mentions: Mentions, forgotten: Container[str]
) -> list[Correction]:
    """Bars and merges pass to the entity's next mention. A new name may quote the turn, and goes with it."""
    moved = []
    for correction in filter(concerns_entities, corrections):
        changes = {}
        for old in correction.targets:
            if correction.kind in ("do_not_raise", "merge") and turn_of(old) in forgotten and old in mentions:
                same = [
                    new for new, mention in mentions.items() if mention.entity_id == mentions[old].entity_id
                ]
                left = [new for new in same if turn_of(new) not in forgotten]
                alike = [new for new in left if mentions[new].word == mentions[old].word]
                if heirs := alike or (left if correction.kind == "do_not_raise" else []):
                    changes[old] = heirs[0]
        if changes:
            moved.append(_retargeted(correction, changes))
    return moved


def _retargeted(correction: Correction, changes: Mapping[str, str]) -> Correction:
    targets = tuple(changes.get(target, target) for target in correction.targets)
    left_behind = set(map(turn_of, changes))
    quotes = (
        *(turn_id for turn_id in correction.quotes if turn_id not in left_behind),
        *map(turn_of, targets),
    )
    return replace(correction, targets=targets, quotes=tuple(dict.fromkeys(filter(None, quotes))))
