"""Clauses that say who someone is: "Anna is my sister", "mia sorella si chiama Anna", "her name is Anna"."""

from graphcore.extract.arguments import given_name
from graphcore.extract.clauses import Clause
from graphcore.extract.noun_phrases import NounPhrase
from graphcore.extract.referents import Referents, Voice
from graphcore.extract.tree import Node, possessor_of


def identified(clause: Clause, subject: Node, voice: Voice, referents: Referents) -> tuple[str, ...]:
    """If the clause equates two descriptions of one entity, link both to it and return its id."""
    if "negation" in clause.cues or clause.operators or clause.link not in ("main", "conjunct"):
        return ()
    tree = clause.tree
    other_side = given_name(clause) or (
        clause.node if clause.copular and not clause.node.preposition else None
    )
    predicate = referents.phrase(other_side) if other_side else None
    if predicate is None:
        return ()
    if subject.lemma in tree.grammar.naming and predicate.description.proper_name:
        bearer = possessor_of(subject, tree)
        if bearer and bearer.form in tree.tables.possessive and (phrase := referents.phrase(subject)):
            owner = referents.owned(phrase, voice, ()).owner_id
            return name(referents, (owner,) if owner else (), predicate)
        return name(referents, referents.of(bearer, voice), predicate) if bearer else ()
    phrase = referents.phrase(subject)
    if phrase is None:
        if predicate.description.proper_name and given_name(clause):
            return name(referents, referents.of(subject, voice), predicate)
        if predicate.description.relationship and predicate.possessor:
            known = tuple(one for one in referents.of(subject, voice) if one != voice.speaker)
            if (
                len(known) == 1
                and (entity := referents.linker.get(known[0]))
                and entity.kind == "person"
                and not entity.concept
            ):
                referents.linker.describe(entity.id, referents.owned(predicate, voice, ()))
        return ()
    role, named = (predicate, phrase) if phrase.description.proper_name else (phrase, predicate)
    if role.description.proper_name or not named.description.proper_name or named.description.noun:
        return ()
    if role.description.plural or not (role.description.relationship or role.description.kind == "animal"):
        return ()
    found = referents.link(role, referents.owned(role, voice, ()).named(named.description))
    referents.mentions.update((part.index, found) for part in named.parts)
    return found


def name(referents: Referents, bearers: tuple[str, ...], phrase: NounPhrase) -> tuple[str, ...]:
    """Give the phrase's name to its bearer.

    Returns the bearer's id, or nothing unless it is one known individual.
    """
    entity = referents.linker.get(bearers[0]) if len(bearers) == 1 else None
    if entity is None or entity.kind == "unresolved" or entity.plural:
        return ()
    referents.linker.give_name(entity, phrase.description, referents.speaker)
    referents.mentions.update((part.index, bearers) for part in phrase.parts)
    return bearers
