"""What was said just before a turn, read back from the graph."""

from datetime import timedelta

from graphcore.extract.salience import Scene
from graphcore.extract.settings import ExtractSettings
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.time import When
from graphcore.model.truth import Turn


def recent_turns(graph: Graph, turn: Turn, settings: ExtractSettings) -> list[Turn]:
    """Those near enough for a pronoun to reach, in order."""
    earliest = turn.said_at - timedelta(hours=settings.pronoun_hours)
    before = graph.index(ByTurn).last_before(turn, settings.pronoun_reach)
    return [earlier for earlier in before if earlier.said_at >= earliest]


def scenes_of(graph: Graph, turns: list[Turn], wanted: int) -> list[Scene]:
    """The last ones, in order: at least as many as are wanted, if there are."""
    by_turn = graph.index(ByTurn)
    scenes: list[Scene] = []
    for turn in reversed(turns):
        if len(scenes) >= wanted:
            break
        said = [
            (unit.start, Scene((), list(unit.named), True)) for unit in by_turn.units(turn.id) if unit.named
        ]
        said += [
            (told.start, Scene(told.subjects, list(told.others), True)) for told in by_turn.relations(turn.id)
        ]
        scenes[:0] = [scene for _, scene in sorted(said, key=lambda placed: placed[0])]
    return scenes


def time_reached(graph: Graph, turns: list[Turn]) -> When | None:
    """Where the story stands, for "a year later"."""
    by_turn = graph.index(ByTurn)
    relations = (told for turn in reversed(turns) for told in reversed(by_turn.relations(turn.id)))
    return next((told.when for told in relations if told.when and told.tense == "past"), None)
