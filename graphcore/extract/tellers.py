"""Who is who in a story that someone else tells: "I" is the teller, and "Mum" and "she" the patient."""

from graphcore.extract.lexicon.names import name_sense
from graphcore.extract.lexicon.people import converses, role_named, roles, term_for
from graphcore.extract.noun_phrases import Description
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.parse import Language
from graphcore.model.personal import Entity, Gender
from graphcore.model.sessions import is_story
from graphcore.model.truth import Turn


def patient_as_told(graph: Graph, turn: Turn, language: Language) -> Entity | None:
    """The patient as a person whom the turn speaks of. None unless it is a story that someone else tells."""
    if turn.role != "companion" or not is_story(turn):
        return None
    return Entity(
        SELF,
        graph.patient_id,
        "person",
        aliases=(turn.calls,) if turn.calls else (),
        proper_name=graph.patient_id,
        gender=patient_gender(graph, turn.calls, language),
    )


def patient_gender(graph: Graph, calls: str | None, language: Language) -> Gender | None:
    """By what the teller `calls` them, else by their own words, else by their first name."""
    called = (role_named(word) or name_sense(word, language) for word in (calls or "").split())
    known = (*called, graph.entities.get(SELF), name_sense(graph.patient_id, language))
    return next((one.gender for one in known if one and one.gender), None)


def needs_gender(relationship: str) -> bool:
    """Whether such a teller's words may mean either of two people, as a daughter's "Mum" and "Dad" do."""
    meant = converses().get(relationship, ())
    return "spouse" not in meant and any(roles()[concept].gender for concept in meant)


def teller_described(name: str | None, relationship: str, language: Language) -> Description:
    """The teller as the patient would name them: "my daughter Anna"."""
    role, named = roles()[relationship], name_sense(name, language) if name else None
    return Description(
        "person",
        term_for(relationship, language, named.gender if named else None),
        role,
        relationship,
        proper_name=name,
        owner_id=SELF,
        gender=role.gender or (named.gender if named else None),
    )
