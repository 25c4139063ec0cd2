"""Corrects the errors that parsers commonly make on chat, where the grammar leaves no doubt.

The repairs change the `Tree` in place, never the stored parse.
"""

from msgspec.structs import replace

from graphcore.extract.lexicon.names import name_sense
from graphcore.extract.lexicon.senses import noun_sense
from graphcore.extract.noun_phrases import is_name, is_person, possessor_of
from graphcore.extract.tree import NOMINAL, VERBAL, Node, Tree
from graphcore.language.conjugation import Inflection, readings
from graphcore.model.text import fold


def repair(tree: Tree) -> None:
    """Apply every repair. Predicates come first, since participants depend on them."""
    for node in tree.nodes:
        if node.timed and not node.kids("cop"):
            _free_participants(node)
        _return_copula(node)
        _repair_tag(node, tree)
        _promote_verb(node, tree)
        if node.lemma in tree.grammar.copulas or node.rel == "cop":
            _repair_copula(node, tree)
    for verb in tree.nodes:
        if verb.upos == "VERB" or verb.kids("cop"):
            _claim_subject(verb, tree)
            _repair_gerund(verb, tree)
            finite = _finite(verb)
            if finite and tree.grammar.verbs_mark_person:
                _repair_person(verb, finite, tree)
            if finite and tree.grammar.postverbal_subjects:
                _repair_late_noun(verb, finite, tree)
            _repair_dative(verb, tree)


def _finite(verb: Node) -> Node | None:
    return next((word for word in (*verb.kids("aux", "cop"), verb) if word.feat("VerbForm") == "Fin"), None)


def _repair_tag(node: Node, tree: Tree) -> None:
    """Correct a part of speech from the word's dependents and relation, which are more reliable."""
    if node.upos in ("PRON", "ADV", "ADJ", "INTJ") and not (tree.pronoun(node) or node.cues):
        name = name_sense(node.form, tree.language)
        first_name = name and name.kind == "person" and not name.ambiguous and node.word.text.istitle()
        if first_name or (node.rel == "nsubj" and node.upos in ("ADV", "INTJ") and not node.children):
            node.upos = "PROPN"
    if (
        node.upos == "NOUN"
        and node.rel == "dep"
        and node.kids("det")
        and node.head
        and node.head.upos == "VERB"
    ):
        node.attach(node.head, "obj")
    if (
        node.upos == "NOUN"
        and node.rel == "obj"
        and node.kids("obj")
        and node.head
        and node.head.lemma in tree.grammar.perfect_auxiliaries
    ):
        # Only a verb has an object: "ho cucito tende" is not having a "cucito".
        auxiliary = node.head
        _swap(auxiliary, node, "aux")
        auxiliary.upos = "AUX"
    if node.upos not in ("NOUN", "ADJ", "PROPN") or node.kids("cop", "det", "case"):
        return
    found = [one for one in readings(node.word.text, tree.language) if one.spelling == node.word.text.lower()]
    if node.kids("aux") and (forms := [one for one in found if one.slot.verb_form != "Fin"]):
        _make_verb(node, max(forms, key=lambda one: one.slot.verb_form == "Part"))
    elif node.kids("obj") and (forms := [one for one in found if one.slot.mood == "Ind"]):
        _make_verb(node, forms[0])
        _read_as(node, forms)


def _promote_verb(node: Node, tree: Tree) -> None:
    """Make a verb of a modifier that can only be a past tense ("enfermó"), with its noun as subject."""
    noun = node.head
    if (
        node.upos in VERBAL
        or node.rel not in ("amod", "appos", "flat")
        or node.form == node.word.text.lower()
    ):
        return
    pasts = [
        one
        for one in readings(node.word.text, tree.language)
        if one.spelling == node.word.text and one.slot.tense == "Past" and one.slot.person
    ]
    if (
        pasts
        and noun
        and noun.index < node.index
        and not (noun.kids("cop", "case") or noun_sense(node.form, node.form, tree.language))
    ):
        _make_verb(node, pasts[0])
        _read_as(node, pasts)
        _swap(noun, node, "nsubj", keep=("det", "amod", "nmod", "nummod", "flat", "appos"))
        if node.rel == "conj" and node.head and node.head.upos not in VERBAL and node.head.head:
            node.attach(node.head.head, "conj")


def _repair_copula(verb: Node, tree: Tree) -> None:
    """Make the adjective the predicate in "estoy harta", and read "fui al cine" as going, not being."""
    is_cop = verb.rel == "cop" and verb.head
    goals = [verb.head] if is_cop and verb.head else verb.kids("obl", "xcomp", "advcl")
    leads_on = any(
        case.lemma in tree.grammar.direction_prepositions
        for goal in goals
        if not goal.timed
        for case in goal.kids("case", "mark")
    )
    going = [
        found
        for found in readings(verb.word.text, tree.language)
        if tree.tables.frame.get(found.lemma) == "going"
    ]
    if going and leads_on:
        _make_verb(verb, going[0])
        if is_cop and goals[0].upos == "VERB":
            _swap(goals[0], verb, "xcomp", keep=("mark", "obj", "iobj", "obl", "expl"))
        elif is_cop:
            _swap(goals[0], verb, "obl", keep=("case", "det", "amod", "nmod", "nummod", "flat"))
    elif verb.upos == "VERB":
        adjective = next(
            (word for word in verb.kids("xcomp") if word.upos == "ADJ" and not word.kids("cop")), None
        )
        if adjective:
            _swap(verb, adjective, "cop")
            verb.upos = "AUX"


def _repair_gerund(verb: Node, tree: Tree) -> None:
    """Make a verb of the noun in "stopped smoking"."""
    following = tree.after(verb)
    if (
        tree.tables.frame.get(verb.lemma) in ("stop", "aspect")
        and following
        and following in verb.kids("obj", "xcomp")
    ):
        gerunds = [
            found for found in readings(following.form, tree.language) if found.slot.verb_form == "Ger"
        ]
        if gerunds and following.upos == "NOUN":
            _make_verb(following, gerunds[0])
            following.attach(verb, "xcomp")


def _return_copula(node: Node) -> None:
    """A copula that hangs on the subject belongs to the subject's predicate."""
    predicate = node.head.head if node.rel == "cop" and node.head and node.head.rel == "nsubj" else None
    if predicate and predicate.upos not in VERBAL and not predicate.kids("cop"):
        node.attach(predicate, "cop")


def _free_participants(time: Node) -> None:
    """Move nouns attached to a time over to the verb: "see the DENTIST tomorrow"."""
    verb = time.head
    if verb is None or verb.timed or verb.upos not in VERBAL:
        return
    for word in time.kids("compound", "nmod", "appos", "amod", "nsubj"):
        if word.upos in ("NOUN", "PROPN") and not word.timed and word.index < time.index:
            for part in time.kids("det", "case", "nmod:poss"):
                if part.index < word.index and not part.timed:
                    part.attach(word, part.dep)
            word.attach(verb, "nsubj" if word.rel == "nsubj" else "obl" if word.preposition else "obj")


def _claim_subject(verb: Node, tree: Tree) -> None:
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


def _repair_person(verb: Node, finite: Node, tree: Tree) -> None:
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
        _read_as(finite, [found for found in options if found.slot.person == 3])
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
            _read_as(finite, own)


def _repair_late_noun(verb: Node, finite: Node, tree: Tree) -> None:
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


def _repair_dative(verb: Node, tree: Tree) -> None:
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


def _make_verb(node: Node, reading: Inflection) -> None:
    feats = {**node.word.feats, "VerbForm": reading.slot.verb_form}
    node.word = replace(node.word, lemma=reading.lemma, feats=feats)
    node.lemma, node.upos = fold(reading.lemma), "VERB"


def _read_as(verb: Node, options: list[Inflection]) -> None:
    if found := max(options, key=lambda one: one.slot.mood == verb.feat("Mood"), default=None):
        slot = found.slot
        feats = {
            **verb.word.feats,
            "Person": str(slot.person),
            "Number": slot.number or "",
            "Tense": slot.tense or "",
            "Mood": slot.mood or "",
        }
        verb.word = replace(verb.word, feats=feats)


def _swap(head: Node, child: Node, dep: str, keep: tuple[str, ...] = ()) -> None:
    """Put the child in its head's place. The head keeps only its dependents with a relation in `keep`."""
    child.attach(head.head, head.dep)
    for other in [word for word in head.children if word.rel not in keep]:
        other.attach(child, other.dep)
    head.attach(child, dep)
