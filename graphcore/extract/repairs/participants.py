"""Which words are the subject and the objects, and which person the verb is in."""

from graphcore.extract.lexicon.senses import noun_sense
from graphcore.extract.names import is_name, is_person, possessor_of
from graphcore.extract.repairs.edits import read_as
from graphcore.extract.tree import NOMINAL, VERBAL, Node, Tree
from graphcore.language.conjugation import readings


def free_participants(time: Node) -> None:
    """A time has no participants: the "dentist" of "the dentist tomorrow" is the verb's."""
    verb = time.head
    if verb is None or verb.timed or verb.upos not in VERBAL:
        return
    for word in time.kids("compound", "nmod", "appos", "amod", "nsubj"):
        if word.upos in ("NOUN", "PROPN") and not word.timed and word.index < time.index:
            for part in time.kids("det", "case", "nmod:poss"):
                if part.index < word.index and not part.timed:
                    part.attach(word, part.dep)
            word.attach(verb, "nsubj" if word.rel == "nsubj" else "obl" if word.preposition else "obj")


def claim_subject(verb: Node, tree: Tree) -> None:
    """A bare noun for a person, right before a verb that has no subject before it, is that subject."""
    if any(subject.index < verb.index for subject in verb.kids("nsubj")) or verb.feat("Mood") == "Imp":
        return
    # "Secondo Lia papà beve": two people side by side are not always one.
    beside = [
        word
        for source in verb.kids("obl")
        if source.aside
        for word in source.kids("appos", "flat", "nmod")
        if not is_name(word, tree) or tree.nodes[word.index - 1].form == ","
    ]
    for noun in (*verb.kids("vocative", "expl", "dislocated", "discourse", "obl", "iobj"), *beside):
        between = tree.nodes[noun.index : verb.index]
        bare = noun.upos in ("NOUN", "PROPN") and not (noun.preposition or noun.aside)
        adjoins = len(between) == 1 and noun.rel in ("discourse", "vocative")
        if (
            between
            and bare
            and (adjoins or is_person(noun, tree))
            and not any(word.upos == "PUNCT" for word in between)
        ):
            noun.attach(verb, "nsubj")
            return


def settle_person(verb: Node, finite: Node, tree: Tree) -> None:
    """Where one spelling has two persons ("grito" and "gritó"), a subject or the accents decide."""
    person, text = finite.feat("Person"), finite.word.text.lower()
    options = [
        found
        for found in readings(text, tree.language)
        if found.slot.number == finite.feat("Number") and found.slot.mood != "Imp"
    ]
    subjects = [
        word
        for word in verb.kids("nsubj")
        if word.index < verb.index and not word.aside and not tree.is_clitic(word)
    ]
    named = any(
        (word.upos in ("NOUN", "PROPN") and not word.kids("conj"))
        or ((pronoun := tree.pronoun(word)) and pronoun.person == 3)
        for word in subjects
    )
    if named and person != "3":
        read_as(finite, [found for found in options if found.slot.person == 3])
    elif not subjects and person in ("2", "3"):
        own = [found for found in options if found.slot.person == 1 and found.spelling == text]
        as_parsed = any(str(found.slot.person) == person and found.spelling == text for found in options)
        careful = any(
            word.form != word.word.text.lower() and word.upos != "PUNCT"
            for word in tree.nodes[max(0, verb.index - 30) : verb.index + 30]
        )
        reflexive = any((pronoun := tree.pronoun(word)) and pronoun.reflexive for word in verb.children)
        if (person == "2" and as_parsed) or (
            not (as_parsed or reflexive) and (careful or not tree.grammar.simple_past)
        ):
            read_as(finite, own)


def read_as_first_person(verb: Node, tree: Tree) -> bool:
    """With nobody else in mind, "gasto" is "I spend" as written, not "gastó" without its accent."""
    found = [one for one in readings(verb.word.text, tree.language) if one.spelling == verb.word.text.lower()]
    own = [one for one in found if (one.slot.person, one.slot.number, one.slot.mood) == (1, "Sing", "Ind")]
    if (
        not own
        or any(one.slot.person == 3 for one in found)
        or any((pronoun := tree.pronoun(word)) and pronoun.reflexive for word in verb.children)
    ):
        return False
    read_as(verb, own)
    return True


def settle_late_noun(verb: Node, finite: Node, tree: Tree) -> None:
    """A noun after the verb may be its subject ("me llamó mi prima") or not ("se rompió el pie")."""
    clitics = [pronoun for word in verb.children if (pronoun := tree.pronoun(word)) and pronoun.clitic]
    nouns = [
        word
        for word in verb.kids("nsubj", "obj")
        if word.upos in NOMINAL and not (word.timed or tree.is_clitic(word))
    ]
    if finite.feat("Person") != "3" or len(nouns) != 1 or nouns[0].index < verb.index or nouns[0].preposition:
        return
    noun = nouns[0]
    plural = noun.feat("Number") == "Plur" or bool(noun.kids("conj"))
    agrees = plural == (finite.feat("Number") == "Plur")
    if noun.rel == "nsubj":
        own_body = noun.lemma in tree.grammar.body_parts and [pronoun.reflexive for pronoun in clitics] == [
            True
        ]
        if own_body or (not agrees and noun.upos == "NOUN" and not noun.kids("conj") and verb.upos == "VERB"):
            noun.attach(verb, "obj")
    elif (
        agrees
        and tree.grammar.marks_personal_objects
        and any(pronoun.refers_to == "either" for pronoun in clitics)
    ):
        noun.attach(verb, "nsubj")  # "La atropelló un coche" has its object already.
    elif agrees and _can_only_be_subject(
        noun,
        verb,
        tree,
        has_object=any(
            pronoun.person != 3 or not (pronoun.dative or pronoun.reflexive) for pronoun in clitics
        ),
    ):
        noun.attach(verb, "nsubj")


def settle_dative(verb: Node, tree: Tree) -> None:
    """A verb has one direct object, and a participle agrees with a clitic one: "le ho detto" has none."""
    objects = verb.kids("obj", "ccomp")
    singular_participle = verb.feat("VerbForm") == "Part" and verb.feat("Number") == "Sing"
    for word in objects:
        pronoun = tree.tables.pronoun.get(word.form)
        if pronoun and pronoun.dative and (len(objects) > 1 or singular_participle):
            word.attach(verb, "iobj")


def _can_only_be_subject(noun: Node, verb: Node, tree: Tree, *, has_object: bool) -> bool:
    grammar = tree.grammar
    if verb.lemma in grammar.experiencer or verb.lemma in grammar.intransitive:
        return True
    sense = noun_sense(noun.lemma, noun.form, tree.language, owned=True)
    definite = is_name(noun, tree) or (possessor_of(noun, tree) and sense and sense.relationship)
    unmarked = grammar.marks_personal_objects and verb.lemma not in grammar.having
    return bool(definite and is_person(noun, tree) and (unmarked or has_object))
