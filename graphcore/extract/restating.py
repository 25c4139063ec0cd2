"""Restates a question and its short answer as one sentence, in the words of the person who answers.

"Where does your sister live?" and "In Leeds" become "my sister lives in Leeds". The functions change the two
trees' nodes, and return them in the order of a statement.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Cue
from graphcore.extract.noun_phrases import is_person
from graphcore.extract.null_subjects import agreement_of, is_impersonal
from graphcore.extract.questions import Prompt, addresses
from graphcore.extract.tagger import Subject
from graphcore.extract.tree import CONTENT, VERBAL, Node, Tree
from graphcore.language.conjugation import conjugate
from graphcore.model.parse import ROOT, Word

LONGEST_BARE_QUESTION = 4
"""In words: the limit for a question with no verb and no question mark."""
_ARGUMENTS = ("nsubj", "obj", "iobj")
_OF_THE_CLAUSE = ("nsubj", "cop", "aux", "advcl", "obl", "expl", "ccomp")
"""The dependents that stay when another word takes the place of the predicate after a copula."""

Sentence = list[Node]


def as_statement(prompt: Prompt, question: TurnAnalysis, likely: Subject | None) -> list[Node]:
    """Change the prompt's words to the first person, and return them in the order of a statement.

    `likely` is the tagger's subject for the answer, which tells a polite "she" from a real one.
    """
    tree, top, words = question.tree, prompt.top, list(prompt.words)
    changed = {word: "subject" if word.rel == "nsubj" else "" for word in words if addresses(word, question)}
    for clause in question.clauses:
        if clause.node in words and _is_about_listener(
            clause, question, likely if clause.node is top else None
        ):
            changed |= {word: "reflexive" for word in clause.node.kids("expl") if word.form != "ne"}
            changed |= {word: "subject" for word in clause.node.kids("nsubj") if word.upos == "PRON"}
            if verb := clause.finite:
                _conjugate(verb, verb, tree, person=1)
        elif clause.finite in words and clause.finite and not clause.finite.form.isalpha():
            _conjugate(clause.finite, clause.finite, tree, person=3)
    for word, role in changed.items():
        _to_first_person(word, role, tree)
    supports = [word for word in top.kids("aux") if word.lemma == tree.grammar.answering.do and word in words]
    for support in supports[:1]:
        words.remove(support)
        _conjugate(top, support, tree, person=int(support.feat("Person") or 1))
    subject = [word for word in words if any(one in top.kids("nsubj") for one in (word, *word.ancestors()))]
    return subject + [word for word in words if word not in subject]


def _is_about_listener(clause: Clause, question: TurnAnalysis, likely: Subject | None) -> bool:
    agreement, death = agreement_of(clause), clause.tree.grammar.death
    if clause.among(death.of_subject) or (
        clause.among(death.alive) and not clause.node.kids("obl", "xcomp") and "still" in clause.cues
    ):
        return False
    is_open = question.voice.polite and agreement and not (agreement.plural or clause.node.kids("nsubj"))
    if is_open and likely and max(likely.speaker, likely.person) > 0.5 and not is_impersonal(clause):
        return likely.speaker > likely.person
    return question.participants.subjects(clause) == (question.voice.addressee,)


def _conjugate(verb: Node, like: Node, tree: Tree, person: int) -> None:
    """Give the verb that person, and the tense of `like`."""
    number = (like.feat("Number") if tree.grammar.verbs_mark_person or person == 3 else None) or "Sing"
    mood = like.feat("Mood") if like.feat("Mood") in ("Sub", "Cnd") else "Ind"
    tense = like.feat("Tense") or (None if mood == "Cnd" else "Pres")
    features = {"VerbForm": "Fin", "Mood": mood, "Tense": tense, "Person": str(person), "Number": number}
    form = conjugate(verb.word.lemma.lower(), tree.language, tense, person, number, mood or "Ind")
    feats = {name: value for name, value in features.items() if value}
    verb.word = replace(verb.word, text=form or verb.word.text, feats=feats)


def _to_first_person(word: Node, role: str, tree: Tree) -> None:
    words = tree.grammar.answering
    is_possessive = word.dep.endswith(":poss") or word.rel == "det"
    if is_possessive:
        text = words.possessives.get(word.form, word.word.text)
    elif role == "subject":
        text = tree.grammar.self_name
    else:
        text = words.pronouns.get(word.form, words.after_preposition if word.kids("case") else words.object)
    word.word = replace(word.word, text=text, lemma=text.lower(), feats={**word.word.feats, "Person": "1"})


def _attach(word: Node, head: Node | None, dep: str) -> None:
    """Attach the word, unless a wrong tree would make it depend on itself."""
    if head is None or word not in (head, *head.ancestors()):
        word.attach(head, dep)


def _added(text: str, upos: str, head: Node | None, dep: str, lemma: str = "", **feats: str) -> Node:
    """A word that neither turn has, such as the "not" that a "no" stands for."""
    node = Node(0, Word(text, ROOT, ROOT, lemma or text.lower(), upos, feats, ROOT, dep))
    _attach(node, head, dep)
    return node


def _own_verb(lemma: str, upos: str, predicate: Node | None, tree: Tree) -> Node:
    """That verb in the first person of the present, for a question that has no verb: "Any allergies?"."""
    verb = _added(lemma, upos, predicate, "cop" if predicate else "root")
    _conjugate(verb, verb, tree, person=1)
    return verb


def _phrase_of(head: Node, words: Sequence[Node]) -> list[Node]:
    """Those of the words that are the head or depend on it."""
    return [word for word in words if word is head or head in word.ancestors()]


def confirmed(prompt: Prompt, words: Sentence, tree: Tree, *, denied: bool) -> Sentence:
    """The statement, affirmed or denied. Empty if the answer leaves that open."""
    top = prompt.top
    is_negative = any("negation" in word.cues and "ever" not in word.cues for word in top.children)
    if is_negative and prompt.is_marked and not denied:
        return []  # "Yes" to "don't you drink?" can mean either.
    if not any(word.upos in VERBAL for word in (top, *top.kids("cop"))):
        top, words = _with_verb(prompt, words, tree)
    if is_negative or not words:
        return words
    return _denied(words, top, tree) if denied else [word for word in words if "ever" not in word.cues]


def _with_verb(prompt: Prompt, words: Sentence, tree: Tree) -> tuple[Node, Sentence]:
    """Supply the verb of "Any allergies?" or "Married?". Any other question with no verb gives no words."""
    top, answering = prompt.top, tree.grammar.answering
    is_definite = any(word.dep.endswith(":poss") or word.feat("Definite") == "Def" for word in top.children)
    is_question = prompt.is_marked or len(words) <= LONGEST_BARE_QUESTION
    if top.upos not in ("NOUN", "ADJ") or top.preposition or top.timed or is_definite or not is_question:
        return top, []
    if top.upos == "ADJ":
        return top, [_speaker(top, tree), _own_verb(answering.be, "AUX", top, tree), *words]
    verb = _own_verb(answering.have, "VERB", None, tree)
    _attach(top, verb, "obj")
    return verb, [_speaker(verb, tree), verb, *words]


def _speaker(top: Node, tree: Tree) -> Node:
    return _added(tree.grammar.self_name, "PRON", top, "nsubj", Person="1", Number="Sing")


def _denied(words: Sentence, top: Node, tree: Tree) -> Sentence:
    answering = tree.grammar.answering
    verb = next((word for word in words if word in (*top.kids("aux", "cop"), top)), words[0])
    place, negation = words.index(verb), [_added(answering.negator, "ADV", top, "advmod")]
    no_longer = [word for word in words if word.form in answering.when_denied]
    for word in no_longer:
        word.word = replace(word.word, text=answering.when_denied[word.form])
    if answering.do is None:
        while place and words[place - 1].upos == "PRON" and words[place - 1].rel != "nsubj":
            place -= 1
        return [*words[:place], *negation, *words[place:]]
    if verb.upos == "VERB":
        negation.insert(0, _added(answering.do, "AUX", top, "aux"))
        _conjugate(negation[0], verb, tree, person=int(verb.feat("Person") or 1))
        verb.word = replace(verb.word, text=verb.word.lemma, feats={"VerbForm": "Inf"})
    else:
        place += 1
    return [word for word in (*words[:place], *negation, *words[place:]) if word not in no_longer] + no_longer


def filled(prompt: Prompt, words: Sentence, answer: Sentence, tree: Tree, *, denies: bool) -> Sentence:
    """The statement with the answer in the place that was asked about. Empty if it has no clear place.

    `tree` is the answer's. `denies` says that the tagger takes the answer for a denial: "Not since June".
    """
    head = min(answer, key=lambda word: (word.upos not in CONTENT, len([*word.ancestors()])))
    is_number = head.upos == "NUM" and not any(word.upos in ("ADP", "NOUN", "AUX", "VERB") for word in answer)
    if not any(word.upos in VERBAL for word in words):
        return _filled_in_form(prompt, words, head, answer, tree, is_number=is_number)
    top, slot = prompt.top, _slot(prompt, words, head, tree, is_number=is_number)
    cases = [
        word
        for word in words
        if word.upos == "ADP" and (word.head is slot or word is words[-1]) and word.dep != "compound:prt"
    ]
    if not (slot or cases or head.preposition) and is_person(head, tree):
        return []  # "Did your father hit you?" "My mother."
    if not (prompt.gap or prompt.is_marked or cases or is_number or head.timed):
        return []  # Nothing shows that a question was asked.
    above = slot.head if slot else top
    removed = {*_replaced_words(prompt, slot, words, head), *cases}
    if is_number and slot is not top:
        asked = _phrase_of(slot, words) if slot else []
        head, phrase = _measured(
            head, answer, slot, {cue for word in asked for cue in word.cues}, cases, tree
        )
    else:
        phrase = answer
    if not any(word.upos == "ADP" and word.head is head for word in phrase):
        phrase = [*{case.form: case for case in cases}.values(), *phrase]
        for case in cases:
            _attach(case, head, "case")
    if not (words := [word for word in words if word not in removed]):
        return []
    if slot is top:
        for word in top.kids(*_OF_THE_CLAUSE):
            _attach(word, head, word.dep)
        head.attach(None, "root")
        top = head
    else:
        _attach(head, above, _relation(head, slot, phrase))
    _attach_rest(answer, head, top, tree, denies=denies)
    words = _in_order(words, phrase, head, top, tells_age=is_number and "asks_age" in prompt.top.cues)
    words = [word for word in words if word in answer or "ever" not in word.cues]
    negatives = [word for word in answer if "negation" in word.cues or "disagreement" in word.cues]
    is_negative = any(denies or word.upos != "INTJ" for word in negatives)
    needs_negator = is_negative and tree.grammar.negative_concord and head.rel != "nsubj"
    return _denied(words, top, tree) if needs_negator else words


def _in_order(words: Sentence, phrase: Sentence, head: Node, top: Node, *, tells_age: bool) -> Sentence:
    """Put the answer before the subordinate clauses, or first if it is the subject.

    An age is made a clause of the event that it dates: "I started work when I was fourteen".
    """
    if head.rel == "nsubj":
        return [*phrase, *words]
    clauses = top.kids("advcl", "ccomp")
    later = [word for word in words if any(clause in (word, *word.ancestors()) for clause in clauses)]
    main = [*(word for word in words if word not in later), *phrase]
    if not (tells_age and later and "simultaneous" in later[0].cues):
        return main + later
    clauses[0].attach(None, "root")
    _attach(top, clauses[0], "advcl")
    _attach(later[0], top, "mark")
    return [*later[1:], later[0], *main]


def _measured(
    number: Node, answer: Sentence, slot: Node | None, cues: set[Cue], cases: Sentence, tree: Tree
) -> tuple[Node, Sentence]:
    """Give a bare number the words that say what it is: a year, an age, or a count of what was asked."""
    answering = tree.grammar.answering
    if "asks_age" in cues:
        years, phrase = _with_noun(number, answer, _years(tree))
        return years, [*_prepositions(answering.age if cases else "", years), *phrase]
    if number.timed or "asks_time" in cues:
        return number, [*_prepositions(answering.year, number), *answer]
    return _with_noun(number, answer, slot) if slot and slot.upos == "NOUN" else (number, answer)


def _years(tree: Tree) -> Node:
    lemma = max(tree.grammar.age_words)
    return _added(tree.grammar.answering.years, "NOUN", None, "obj", lemma, Number="Plur")


def _slot(prompt: Prompt, words: Sentence, head: Node, tree: Tree, *, is_number: bool) -> Node | None:
    """The word of the question whose place the answer takes, if any."""
    top, gap = prompt.top, prompt.gap
    if gap:
        path = [gap, *gap.ancestors()]
        return next(word for word in path if word is top or (word.head and _is_predicate(word.head, word)))
    if top.upos not in VERBAL:
        is_alike = head.upos != "ADV" and not head.timed
        return top if is_alike else None
    is_bare = head.upos in ("NOUN", "PROPN") and not (head.preposition or head.timed or is_person(head, tree))
    return next((word for word in top.kids("obj") if word in words), None) if is_bare or is_number else None


def _is_predicate(word: Node, dependent: Node) -> bool:
    """Whether the dependent is a part of the word's clause, and does not only describe it as in "HOW old"."""
    is_degree = dependent.rel in ("advmod", "det") and word.index == dependent.index + 1
    return word.upos in VERBAL or (bool(word.kids("cop")) and not is_degree)


def _replaced_words(prompt: Prompt, slot: Node | None, words: Sentence, head: Node) -> set[Node]:
    """The words that the answer replaces.

    To "Do you live alone?", "With my son" is a correction, so what the question only suggested goes too.
    """
    top = prompt.top
    if slot is top:
        kept = [word for child in top.kids(*_OF_THE_CLAUSE) for word in _phrase_of(child, words)]
        return set(words).difference(kept)
    suggested = (
        top.kids("obl", "advmod", "xcomp")
        if prompt.gap is None and head.upos in ("NOUN", "PROPN") and not head.timed
        else []
    )
    heads = [word for word in (slot, *suggested, *top.kids("conj")) if word and "negation" not in word.cues]
    return {word for one in heads if one is slot or one.upos != "VERB" for word in _phrase_of(one, words)}


def _filled_in_form(
    prompt: Prompt, words: Sentence, head: Node, answer: Sentence, tree: Tree, *, is_number: bool
) -> Sentence:
    """Answer a form's "Age?", "How many children?" or "Date of birth?". Others with no verb give no words."""
    cues, answering = {cue for word in words for cue in word.cues}, tree.grammar.answering
    if "birth_year" in cues:
        _attach(head, prompt.top, "appos")
        return [*words, *answer]
    is_age = "asks_age" in cues
    is_count = prompt.gap and is_person(prompt.top, prompt.tree)
    if not (is_number and (is_age or is_count)) or any(word.upos == "ADP" for word in words):
        return []
    if is_age and not tree.grammar.age_with_have:
        head.attach(None, "root")
        return [_speaker(head, tree), _own_verb(answering.be, "AUX", head, tree), *answer]
    verb, noun = _own_verb(answering.have, "VERB", None, tree), _years(tree) if is_age else prompt.top
    _attach(noun, verb, "obj")
    return [_speaker(verb, tree), verb, *_with_noun(head, answer, noun)[1]]


def _with_noun(number: Node, phrase: Sentence, noun: Node) -> tuple[Node, Sentence]:
    _attach(number, noun, "nummod")
    place = max(phrase.index(word) for word in phrase if word.upos == "NUM") + 1
    return noun, [*phrase[:place], noun, *phrase[place:]]


def _prepositions(text: str, head: Node) -> Sentence:
    return [_added(word, "ADP", head, "case") for word in text.split()]


def _relation(head: Node, slot: Node | None, phrase: Sentence) -> str:
    has_preposition = any(word in phrase for word in head.kids("case"))
    if slot and slot.rel in _ARGUMENTS and not (has_preposition and slot.rel == "obj"):
        return slot.dep
    if head.upos in ("ADV", "ADJ") and not has_preposition:
        return "advmod" if head.upos == "ADV" else "xcomp"
    return "obl" if slot or has_preposition or head.timed else "obj"


def _attach_rest(answer: Sentence, head: Node, top: Node, tree: Tree, *, denies: bool) -> None:
    """Attach the answer's other words. A "no" that is not a denial only corrects the question."""
    for word in answer:
        if (
            word.form in tree.grammar.answering.particles
            and word.rel != "det"
            and (not denies or word.upos == "INTJ" or tree.grammar.negative_concord)
        ):
            word.upos = "INTJ"
            _attach(word, top, "discourse")
        elif "negation" in word.cues and word.rel == "advmod" and word is not head:
            _attach(word, top, "advmod")
        elif word is not head and word.head not in (*answer, head):
            _attach(word, head, "conj" if word.upos == head.upos else word.dep.replace("root", "dep"))
