"""Checks a correction of the book against the book as it stands."""

from graphcore.book.chapters import chapters
from graphcore.book.choices import arrangement_of, story_id
from graphcore.book.contents import Manuscript
from graphcore.errors import InputError, NotFoundError
from graphcore.model.graph import Graph
from graphcore.model.ids import kind_of, turn_of
from graphcore.model.truth import Correction
from graphcore.model.validation import shown


def check(graph: Graph, correction: Correction) -> None:
    """Raise an error unless this `include`, `leave_out` or `arrange` names what is there to be chosen."""
    manuscript, targets = Manuscript(graph), correction.targets
    if correction.kind == "include":
        what, known = "passage that is held back", {one.id for one in manuscript.held_back()}
        # The graph does not know the photos, so only their turns are checked.
        known.update(one for one in targets if kind_of(one) == "photo" and turn_of(one) in graph.turns)
    elif correction.kind == "leave_out":
        what, known = (
            "story",
            {story_id(turn_id) for turn_id in map(turn_of, targets) if turn_id in graph.turns},
        )
    elif arrangement := arrangement_of(correction):
        drafts = chapters(graph, manuscript.pieces, arrangement, manuscript.language)
        what, known, targets = f"chapter by {arrangement}", {draft.id for draft in drafts}, targets[1:]
    else:
        raise InputError("To arrange the chapters, use arrange_book or `lifeweave book`.").shown_as(
            "bad_request"
        )
    if len(set(targets)) < len(targets):
        raise InputError(f"A {what} is named twice. Name each one once.").shown_as("bad_request")
    for target in targets:
        if target not in known:
            raise NotFoundError(
                f"The book has no {what} with the id {shown(target)}. Look at the book again for the ids."
            ).shown_as("gone")
