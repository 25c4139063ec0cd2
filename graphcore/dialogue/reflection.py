"""Reflects a turn back in the second person: "ho litigato con mia madre", "hai litigato con tua madre".

It does so only if that neither changes the meaning nor agrees with a harsh judgement, and only if every word
is known either to stay the same or to change in exactly one way.
"""

import re
from itertools import groupby

from graphcore.dialogue.intents import PatternName, SecondPerson, dialogue_data
from graphcore.dialogue.slots import quotation
from graphcore.dialogue.state import DialogueState, Response, SourcedText
from graphcore.dialogue.understanding import Message, tone_of
from graphcore.extract.lexicon.names import name_sense
from graphcore.extract.tree import VERBAL, Node, Tree
from graphcore.language.conjugation import Inflection, conjugate, readings
from graphcore.model.ids import SELF
from graphcore.model.parse import Parse
from graphcore.model.personal import Relation
from graphcore.model.text import fold

SHORTEST = 3
"""Fewer words than this are not worth reflecting."""
REFLECTED_MODALITIES = ("fear", "wish", "plan", "intention")
NEVER_REFLECTED: tuple[PatternName, ...] = ("harsh", "unrepeatable")

_PLAIN_WORD = re.compile(r"[\w'’-]+|,")


def reflection(state: DialogueState, message: Message, parse: Parse) -> Response | None:
    """Say the turn's main sentence back: in the second person if possible, or now and then as a quotation."""
    main = message.main_relation
    if main is None or state.last_move("reflect") or message.dead_mentioned or message.theme == "loss":
        return None
    if message.death.has_indirect_phrase or any(map(message.matches, NEVER_REFLECTED)):
        return None
    if state.flags and tone_of(message) == "bad":
        return None
    tree = Tree(parse)
    words = _words_to_reflect(tree, main, state.settings.reflection_words)
    if len(words) < SHORTEST or main.word not in range(words[0].index, words[-1].index + 1):
        return None
    # A noun just before the first word is a subject that the parse has cut off.
    if words[0].index and tree.nodes[words[0].index - 1].upos in ("NOUN", "PROPN"):
        return None
    # "I had a dream. I lost my job": a later sentence may be as unreal as the first.
    if any(r.status != "happened" for r in message.relations if r.word < words[0].index):
        return None
    within = [r for r in message.relations if words[0].index <= r.word <= words[-1].index]
    if not all(_is_safe_to_reflect(relation, message) for relation in within):
        return None
    turned = (
        to_second_person(tree, words, state.graph.profile.country)
        if _is_complete_clause(tree, words)
        else None
    )
    if turned:
        for name in filter(None, (person.proper_name for person in message.people)):
            if name_sense(name, state.language):
                turned = re.sub(rf"\b{re.escape(name.lower())}\b", lambda said: said[0].title(), turned)
        return state.say("reflect.turned", words=SourcedText(turned, message.id))
    is_clause = any(node.feat("VerbForm") == "Fin" for node in words)
    if not is_clause or state.last_move("reflect.quoted", within=2 * state.settings.rest_replies):
        return None
    return state.say(
        "reflect.quoted", quote=quotation(state, message.turn, words[0].word.start, words[-1].word.end)
    )


def _words_to_reflect(tree: Tree, main: Relation, most: int) -> list[Node]:
    """The sentence from its start to the end of the main relation's unit, without opening fillers.

    Empty if it is a question, has an aside, or is longer than `most` words.
    """
    centre = tree.nodes[main.word]
    words = [node for node in tree.nodes if node.sentence == centre.sentence and node.unit <= centre.unit]
    if any("?" in node.form for node in words):
        return []
    comma = next((place for place, node in enumerate(words) if node.form == ","), 0)
    if all(node.upos in ("ADV", "INTJ") for node in words[:comma]):
        del words[:comma]
    while words and (
        words[0].upos in ("PUNCT", "INTJ", "CCONJ") or words[0].cues & {"connective", "stalling"}
    ):
        del words[0]
    while words and words[-1].upos in ("PUNCT", "SYM", "INTJ", "CCONJ"):
        del words[-1]
    return words if len(words) <= most and not _has_aside(words) else []


def _has_aside(words: list[Node]) -> bool:
    """Whether commas set off a part with no verb ("Good news, ..."), which would sound odd if reflected."""
    parts = [list(part) for is_comma, part in groupby(words, lambda node: node.form == ",") if not is_comma]
    return len(parts) > 1 and any(all(node.upos not in VERBAL for node in part) for part in parts)


def _is_safe_to_reflect(relation: Relation, message: Message) -> bool:
    """Whether it is something done, felt, feared or planned.

    An opinion such as "she hates me" is not safe, because reflecting it would endorse it.
    """
    if relation.source_id or relation.modality not in (None, *REFLECTED_MODALITIES):
        return False
    feels = SELF in relation.subjects and (message.feeling or any(r.modality for r in message.relations))
    is_own = SELF in relation.subjects + relation.others
    return bool(
        relation.tense == "past" or relation.modality == "fear" or (relation.modality and is_own) or feels
    )


def _is_complete_clause(tree: Tree, words: list[Node]) -> bool:
    """Whether the words are one well-formed clause, with a finite verb and any subject that it needs."""
    root = next((node for node in words if node.head is None), None)
    if root is None or any(node.rel in ("parataxis", "dep", "discourse", "vocative") for node in words):
        return False
    finite = any(node.feat("VerbForm") == "Fin" for node in (root, *root.kids("aux", "cop")))
    return finite and (tree.grammar.null_subjects or any(node in words for node in root.kids("nsubj")))


def to_second_person(tree: Tree, words: list[Node], country: str | None) -> str | None:
    """Rewrite the words in the second person, or return None if any word is uncertain.

    The result starts in lower case unless it starts with a name.
    """
    grammar = dialogue_data(tree.language).second_person
    # Most of the Americas say "ustedes" for the plural, and would find "vosotros" foreign.
    plural = grammar.plural_countries is None or country in grammar.plural_countries
    text, end = "", words[0].word.start
    for node in words:
        form = _second_person_form(tree, node, grammar, plural)
        if form is None:
            return None
        text += form if node.word.start == end else f" {form}"
        end = node.word.end
    return text if words[0].upos == "PROPN" else text[0].lower() + text[1:]


def _second_person_form(tree: Tree, node: Node, grammar: SecondPerson, plural: bool) -> str | None:
    """One word's form in the second person, or None. `plural` allows forms such as "vosotros"."""
    if not _PLAIN_WORD.fullmatch(node.form) or re.fullmatch(grammar.unsure, node.form):
        return None
    if (
        node.feat("Person") == "2"
        or node.feat("Mood") == "Imp"
        or (node.form in grammar.plural and not plural)
    ):
        return None
    if node.form in grammar.pronouns or node.form in grammar.possessives:
        return _pronoun(tree, node, grammar)
    if node.form in grammar.agreeing:
        return _agreeing_verb(node, grammar)
    if not tree.grammar.verbs_mark_person:
        return node.word.text
    if node.upos in VERBAL:
        return _verb(tree, node, plural)
    # "Lavoro" with nothing to show that it is a noun may be "I work".
    is_governed = node.kids("det", "case", "nummod", "cop", "amod") or node.rel in (
        "obj",
        "amod",
        "case",
        "det",
    )
    may_be_verb = any(inflection.slot.person == 1 for inflection in _finite_inflections(tree, node))
    return None if may_be_verb and node.upos in ("NOUN", "PROPN", "X") and not is_governed else node.word.text


def _pronoun(tree: Tree, node: Node, grammar: SecondPerson) -> str | None:
    if node.upos not in ("PRON", "DET", "ADJ") or (len(node.form) > 1 and node.word.text.isupper()):
        return None
    if node.form in grammar.pronouns and node.form in grammar.possessives:
        # Spanish "mi" and "mí", typed alike.
        following = tree.after(node)
        owns = following is not None and following.upos in ("NOUN", "ADJ")
        if owns != node.dep.endswith("poss") or (owns and node.word.text.lower() != node.form):
            return None
        return (grammar.possessives if owns else grammar.pronouns)[node.form]
    return grammar.pronouns.get(node.form) or grammar.possessives[node.form]


def _agreeing_verb(node: Node, grammar: SecondPerson) -> str | None:
    """English "am", "was" or "'m", which change only if the speaker is their subject."""
    subjects = _subjects(node)
    if node.upos not in VERBAL or len(subjects) != 1:
        return None
    is_speaker = subjects[0].feat("Person") == "1"
    return grammar.agreeing[node.form] if is_speaker else node.word.text


def _verb(tree: Tree, node: Node, plural: bool) -> str | None:
    """Conjugate a first-person verb in the second. The parser and the conjugation tables must agree on it."""
    following = tree.after(node)
    has_clitic = following is not None and following.word.start == node.word.end and following.upos == "PRON"
    if node.feat("VerbForm") != "Fin":
        known = any(inflection.slot.verb_form != "Fin" for inflection in readings(node.form, tree.language))
        return node.word.text if known or has_clitic else None
    possible = [
        inflection for inflection in _finite_inflections(tree, node) if fold(inflection.lemma) == node.lemma
    ]
    persons = {inflection.slot.person for inflection in possible} - {2}
    person = _person(node, possible) if len(persons) > 1 else next(iter(persons), None)
    if person is None or str(person) != node.feat("Person"):
        return None
    if person == 3:
        # Restore a missing accent: "te felicito" for "te felicitó" would make the agent the subject.
        spellings = {inflection.spelling for inflection in possible if inflection.slot.person == 3}
        return spellings.pop() if len(spellings) == 1 else node.word.text
    if any(
        inflection.slot.person == 2 and inflection.slot.mood == node.feat("Mood") == "Sub"
        for inflection in possible
    ):
        # The Italian subjunctive is the same in both persons: "che io debba", "che tu debba".
        return node.word.text
    slots = [(inflection.lemma, inflection.slot) for inflection in possible if inflection.slot.person == 1]
    slots = [(lemma, slot) for lemma, slot in slots if slot.mood != "Sub" or node.feat("Mood") == "Sub"]
    forms = {
        conjugate(lemma, tree.language, slot.tense, 2, slot.number or "Sing", slot.mood or "Ind")
        for lemma, slot in slots
    }
    allowed = plural or all(slot.number == "Sing" for _, slot in slots)
    return forms.pop() if len(forms) == 1 and allowed else None


def _finite_inflections(tree: Tree, node: Node) -> list[Inflection]:
    """The finite verb forms that a word could be.

    A missing accent is overlooked, unless the text has accents elsewhere.
    """
    found = [r for r in readings(node.form, tree.language) if r.slot.person and r.slot.mood != "Imp"]
    uses_accents = any(not word.word.text.isascii() and word.word.text.isalpha() for word in tree.nodes)
    spelt = [inflection for inflection in found if inflection.spelling == node.word.text.lower()]
    found = spelt if uses_accents and spelt else found
    # A subjunctive needs something that governs it.
    plain = [inflection for inflection in found if inflection.slot.mood != "Sub"]
    return found if node.feat("Mood") == "Sub" else plain


def _person(node: Node, possible: list[Inflection]) -> int | None:
    """The person of an ambiguous form such as "sono" or "tenía": by its subject, or its
    participle's number.
    """
    subjects = _subjects(node)
    predicate = node.head if node.rel in ("aux", "cop") else None
    if subjects and subjects[0].index < node.index:
        return 1 if subjects[0].feat("Person") == "1" and subjects[0].upos == "PRON" else 3
    number = predicate.feat("Number") if predicate and predicate.upos in ("VERB", "ADJ") else None
    persons = {inflection.slot.person for inflection in possible if inflection.slot.number == number}
    return persons.pop() if len(persons) == 1 else None


def _subjects(verb: Node) -> list[Node]:
    predicate = verb.head if verb.rel in ("aux", "cop") and verb.head else verb
    return predicate.kids("nsubj")
