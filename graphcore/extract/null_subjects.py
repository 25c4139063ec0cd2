"""What a verb's form says about a subject that is not spoken."""

from dataclasses import dataclass

from graphcore.extract.clauses import Clause
from graphcore.model.personal import Gender


@dataclass(frozen=True)
class Agreement:
    person: int
    plural: bool
    gender: Gender | None
    sure: bool
    """False where the form is the same for "I" and "she": "trabajaba", "slept"."""


def agreement_of(clause: Clause) -> Agreement | None:
    verb, grammar = clause.finite, clause.tree.grammar
    if verb is None:
        return None
    person, plural = int(verb.feat("Person") or 3), verb.feat("Number") == "Plur"
    if not grammar.null_subjects:
        marked = verb.feat("Tense") == "Pres" and verb.form.endswith("s") and verb.form != verb.lemma
        return Agreement(3 if marked else 1, False, None, sure=marked)
    # After "have" a participle agrees with the object, if at all.
    agrees = verb is not clause.node and not any(aux.lemma in grammar.having for aux in clause.auxiliaries)
    gender = (
        clause.node.feat("Gender")
        if agrees and clause.node.upos != "NOUN" and not clause.node.preposition
        else None
    )
    clitics = {pronoun.person for word in clause.node.kids("expl") if (pronoun := clause.tree.pronoun(word))}
    alike = (
        not plural
        and person != 2
        and grammar.same_first_and_third & {_folded(verb.feat("Tense")), _folded(verb.feat("Mood"))}
    )
    if alike and 3 in clitics:
        person = 3
    return Agreement(
        person,
        plural,
        "Fem" if gender == "Fem" else "Masc" if gender == "Masc" and verb.lemma != "haber" else None,
        sure=bool(verb.feat("Person")) and (not alike or bool(clitics & {person})),
    )


def is_request(clause: Clause) -> bool:
    """An imperative. English has the same form for a diary's "Need a break", told by its verb."""
    verb = clause.finite or clause.node
    if clause.node.kids("nsubj") or verb.feat("Mood") != "Imp":
        return False
    grammar = clause.tree.grammar
    return grammar.null_subjects or not (clause.among(grammar.stative) or clause.frame in ("able", "aspect"))


def is_impersonal(clause: Clause) -> bool:
    """ "Piove", "è difficile", "it seems that": there is no subject to look for."""
    agreement = agreement_of(clause)
    if agreement and agreement.sure and (agreement.person != 3 or agreement.gender == "Fem"):
        return False
    grammar = clause.tree.grammar
    if not grammar.null_subjects and clause.node.kids("nsubj"):
        return clause.copular or clause.among(grammar.impersonal) or bool(clause.complements)
    return bool(clause.node.kids("csubj")) or clause.among(grammar.impersonal | grammar.experiencer)


def _folded(feature: str | None) -> str:
    return (feature or "").lower()
