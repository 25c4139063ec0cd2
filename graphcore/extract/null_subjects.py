"""What a verb's form says about a subject that is not spoken."""

from msgspec import Struct

from graphcore.extract.clauses import Clause
from graphcore.extract.lexicon.senses import noun_sense
from graphcore.extract.tree import Node
from graphcore.model.personal import Gender


class Agreement(Struct, frozen=True):
    person: int
    plural: bool = False
    gender: Gender | None = None
    sure: bool = True
    """False where the form is the same for "I" and "she": "trabajaba", "slept"."""

    @property
    def is_speaker_or_listener(self) -> bool:
        return self.sure and self.person != 3 and not self.plural


def agreement_of(clause: Clause) -> Agreement | None:
    """The person, number and gender that the clause's verb gives its subject. None with no finite verb."""
    verb, grammar = clause.finite, clause.tree.grammar
    if verb is None:
        return None
    if not grammar.verbs_mark_person:
        marked = verb.feat("Tense") == "Pres" and verb.form.endswith("s") and verb.form != verb.lemma
        return Agreement(3 if marked else 1, sure=marked)
    person, plural = int(verb.feat("Person") or 3), verb.feat("Number") == "Plur"
    form = {(verb.feat(name) or "").lower() for name in ("Tense", "Mood")}
    alike = not plural and person != 2 and not form.isdisjoint(grammar.same_first_and_third)
    reflexives = {
        pronoun.person for word in clause.node.kids("expl") if (pronoun := clause.tree.pronoun(word))
    }
    if alike and 3 in reflexives:
        person = 3
    # "Me escondía" is the speaker's doing, but "me pegaba" need not be, whatever the parser took "me" for.
    own_doing = 3 in reflexives or (person in reflexives and clause.among(grammar.reflexive))
    sure = bool(verb.feat("Person")) and (not alike or own_doing)
    return Agreement(person, plural, _gender(clause, verb), sure)


def is_request(clause: Clause) -> bool:
    """Whether the clause is an imperative.

    In English a diary's "Need a break" has the same form, and is recognised by a stative verb or a "my".
    """
    verb, grammar = clause.finite or clause.node, clause.tree.grammar
    if clause.node.kids("nsubj"):
        return False
    if grammar.marks_imperative:
        # Italian forbids with an infinitive: "non dirlo".
        forbids = verb.feat("VerbForm") == "Inf" and clause.link == "main" and "negation" in clause.cues
        return verb.feat("Mood") == "Imp" or (forbids and not verb.kids("mark", "aux"))
    bare = (
        verb is clause.node
        and verb.upos == "VERB"
        and verb.form == verb.lemma
        and verb.feat("Tense") != "Past"
    )
    if not (verb.feat("Mood") == "Imp" or (bare and clause.link == "main")):
        return False
    owners = filter(None, (clause.tree.tables.possessive.get(word.form) for word in clause.words))
    mine = any(owner.person == 1 for owner in owners) and not (
        clause.frame or clause.among(grammar.empty_verbs)
    )
    wishes_well = any(
        word.kids("amod")
        and (sense := noun_sense(word.lemma, word.form, clause.tree.language))
        and sense.kind == "time"
        for word in clause.node.kids("obj")
    )
    return wishes_well or not (clause.among(grammar.stative) or mine or "habit" in clause.cues)


def is_impersonal(clause: Clause) -> bool:
    """Whether the clause has no real subject: "piove", "è difficile", "it seems that", "sounds good"."""
    agreement, grammar = agreement_of(clause), clause.tree.grammar
    if clause.node.kids("csubj") or (clause.node.kids("expl") and not grammar.null_subjects):
        return True
    if agreement and agreement.sure and (agreement.person != 3 or agreement.gender == "Fem"):
        return False
    if grammar.null_subjects:
        felt = clause.among(grammar.experiencer) and any(map(clause.tree.is_clitic, clause.node.children))
        return felt or clause.among(grammar.impersonal)
    if clause.node.kids("nsubj"):
        return clause.copular or clause.among(grammar.impersonal) or bool(clause.complements)
    if clause.copular:
        return not (clause.node.preposition or clause.among(grammar.feelings))
    return bool(agreement and agreement.sure and clause.among(grammar.impersonal))


def has_a_doer(clause: Clause) -> bool:
    """Whether someone did something to the speaker, even if it is not said who: "mi ha insultato"."""
    pronouns = filter(None, map(clause.tree.pronoun, clause.node.kids("obj", "iobj")))
    return clause.tense == "past" and not clause.copular and any(one.person == 1 for one in pronouns)


def _gender(clause: Clause, verb: Node) -> Gender | None:
    """The subject's gender, from an adjective or participle.

    After "have", a participle does not agree with it.
    """
    predicate = clause.node
    having = any(aux.lemma in clause.tree.grammar.having for aux in clause.auxiliaries)
    if (
        verb is predicate
        or (having and not clause.copular)
        or predicate.upos == "NOUN"
        or predicate.preposition
    ):
        return None
    return predicate.gender
