"""What a carer has chosen for the book, kept as corrections: what to include or leave out, and the order.

An `include` names a passage that is held back, as "passage:TURN:OFFSET", a photo, as "photo:TURN:NAME", or a
story that was left out. A `leave_out` names whole turns, as "story:TURN:0". An `arrange` names
"book:ARRANGEMENT", and then chapters.
"""

from collections.abc import Iterator, Sequence
from typing import get_args

from graphcore.book.records import Arrangement
from graphcore.clinic.album import Photo
from graphcore.errors import InputError
from graphcore.model.graph import Graph
from graphcore.model.ids import kind_of
from graphcore.model.truth import Correction, CorrectionKind, in_order_made
from graphcore.model.validation import shaped

ARRANGEMENTS: tuple[Arrangement, ...] = get_args(Arrangement)


def story_id(turn_id: str) -> str:
    return f"story:{turn_id}:0"


def passage_id(turn_id: str, start: int) -> str:
    return f"passage:{turn_id}:{start}"


def photo_id(photo: Photo) -> str:
    return f"photo:{photo.turn_id}:{photo.name}"


def made(graph: Graph, *kinds: CorrectionKind) -> list[Correction]:
    """The corrections of those kinds, in the order made."""
    return in_order_made(one for one in graph.corrections.values() if one.kind in kinds)


def left_out(graph: Graph) -> list[tuple[str, ...]]:
    """The ids of each story that was left out, and has not been included again."""
    stories: list[tuple[str, ...]] = []
    for edit in made(graph, "leave_out", "include"):
        named = set(edit.targets)
        if edit.kind == "leave_out":
            stories = [*(tuple(one for one in ids if one not in named) for ids in stories), edit.targets]
        else:
            stories = [ids for ids in stories if named.isdisjoint(ids)]
    return [ids for ids in stories if ids]


def arranging(arrangement: str, order: Sequence[str], by: str | None) -> Correction:
    """The correction that chooses the kind of chapters, and puts them in that order."""
    if arrangement not in ARRANGEMENTS:
        raise InputError(f"The chapters must be by one of: {', '.join(ARRANGEMENTS)}.").shown_as(
            "bad_request"
        )
    chapters = shaped("The order of the chapters", order, tuple[str, ...])
    return Correction("arrange", (f"book:{arrangement}", *chapters), by=by)


def arrangement_of(correction: Correction) -> Arrangement | None:
    return next((one for one in ARRANGEMENTS if correction.targets[0] == f"book:{one}"), None)


def arrangements(graph: Graph) -> Iterator[tuple[Arrangement, list[str]]]:
    """Each choice of chapters with its order, the latest first."""
    for edit in reversed(made(graph, "arrange")):
        if arrangement := arrangement_of(edit):
            yield arrangement, [one for one in edit.targets if kind_of(one) == "chapter"]
