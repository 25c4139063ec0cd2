"""Completes a short answer from the question before it: "When did he die?" "In 2019.".

The tagger judges whether the answer states a fact, and the question's tree gives the words that it leaves
out. A question or a summary by itself asserts nothing.
"""

from collections.abc import Callable, Sequence
from itertools import dropwhile, groupby, takewhile, zip_longest
from operator import attrgetter

from msgspec.structs import replace

from graphcore.extract.acts import FORMULAS
from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.completion import BORROWED_END, Completion, assembled
from graphcore.extract.dating import numbers_among
from graphcore.extract.noun_phrases import is_person
from graphcore.extract.questions import Prompt, can_be_confirmed, find_prompts, invites_yes_or_no, sums_up
from graphcore.extract.restating import Sentence, as_statement, confirmed, filled
from graphcore.extract.tagger import STATUSES, FactSpan, Subject, Tags
from graphcore.extract.tree import VERBAL, Node, Tree
from graphcore.model.personal import Excerpt
from graphcore.model.text import fold

LONGEST_SUMMARY = 3
"""A "yes" confirms at most so many clauses."""
UNLIKELY = 0.3
"""Under this probability of a denial or a condition, an opening "no" or "si" is taken for an answer."""
_GRAMMARS_STATUS = dict.fromkeys(STATUSES, 1 / len(STATUSES))


Judge = Callable[[str], Tags]
"""Tags a text as if the speaker had said it in place of their turn."""


def complete_answer(
    question: TurnAnalysis,
    question_id: str,
    tree: Tree,
    tags: Tags,
    least_confidence: float,
    judge: Judge | None,
) -> Completion | None:
    """The turn as it would be with its opening answer said in full. None if it opens with no short answer."""
    prompts, first = find_prompts(question), next(dropwhile(_is_hesitation, tree.nodes), None)
    if not (prompts and first):
        return None
    if (
        prompts[-1].gap
        and first.upos in ("NOUN", "PROPN", "X")
        and numbers_among([first.word], tree.language)
    ):
        first.upos = "NUM"  # The parser takes a number that is a whole turn for a name.
    if is_apart := not prompts[-1].gap and _is_set_apart(first, prompts[-1], tree, tags):
        first.upos = "INTJ"
        first.attach(None, "discourse")
    span = next((span for span in tags.spans if span.confidence >= least_confidence), None)
    if span and (answer := _short_answer(span.words, tree)):
        facts = [(one, span) for one in _statements(prompts, answer, question, tree, tags, span)]
    elif judge and not span and (answer := _untagged_answer(prompts[-1], question, tree, tags)):
        judged = (
            (one, _judged(one, judge)) for one in _statements(prompts, answer, question, tree, tags, None)
        )
        facts = [
            (one, verdict) for one, verdict in judged if verdict and verdict.confidence >= least_confidence
        ]
    else:
        facts = []
    if facts:
        return _completion(facts, answer, question, question_id, tree, tags)
    if not is_apart:
        return None
    # If the tagger took the "no" for part of the clause, its status for the clause cannot be used.
    spans = [
        replace(one, words=range(first.index + 1, one.words.stop), statuses=_GRAMMARS_STATUS)
        if first.index in one.words[:-1]
        else one
        for one in tags.spans
    ]
    return Completion(assembled(_sentences(tree, [first], [[first]]), tree.parse), replace(tags, spans=spans))


def _untagged_answer(prompt: Prompt, question: TurnAnalysis, tree: Tree, tags: Tags) -> list[Node]:
    """The turn's words, if they may be an answer though the tagger is not sure that they state a fact.

    It often misses a number, a time, or a yes or a no, since what they say is in the turn before.
    """
    words = _short_answer(range(len(tree.nodes)), tree)
    content = [word for word in words if _is_content(word)]
    if prompt.gap:
        is_answer = content and (tags.spans or all(word.upos == "NUM" or word.timed for word in content))
    else:
        is_answer = not content and invites_yes_or_no(prompt, question)
    return list(dropwhile(_is_hesitation, words)) if is_answer else []


def _judged(statement: Sentence, judge: Judge) -> FactSpan | None:
    text = " ".join(word.word.text for word in statement)
    return max(judge(f"{text[0].upper()}{text[1:]}.").spans, key=attrgetter("confidence"), default=None)


def _is_hesitation(word: Node) -> bool:
    is_empty = word.upos in ("PUNCT", "INTJ", "CCONJ") or word.cues & {"stalling", "connective"}
    return bool(is_empty) and not word.cues & {"agreement", "disagreement", "negation"}


def _is_set_apart(word: Node, prompt: Prompt, tree: Tree, tags: Tags) -> bool:
    """Whether an opening yes or no answers the question, though the parser joined it to the next clause.

    Speech has no commas: "no he died" is not "he didn't die".
    """
    answering, verb = (
        tree.grammar.answering,
        next((one for one in word.ancestors() if one.upos != "PRON"), None),
    )
    if (
        word.form not in answering.particles
        or word.rel == "discourse"
        or not (verb and verb.index > word.index)
    ):
        return False
    if word.word.text.lower() not in answering.ambiguous_particles:
        return word.rel != "det" and (verb.upos == "VERB" or bool(verb.kids("cop")))
    denies = "negation" in word.cues
    if denies and _ends_what_was_asked(verb, prompt, tree):
        return True
    span = next((span for span in tags.spans if verb.index in span.words), None)
    return (
        span is not None
        and span.statuses["negated"] + span.statuses["hypothetical"] < UNLIKELY
        and (word.index not in span.words or word.rel == "mark")
        and not (denies and verb.lemma == prompt.top.lemma)
    )


def _ends_what_was_asked(verb: Node, prompt: Prompt, tree: Tree) -> bool:
    """Whether the verb tells why the answer is no: "¿Todavía vive?" "No MURIÓ", "¿Fuma?" "No lo DEJÉ".

    Not if the state is then said to go on: "no murió, sigue vivo", "no murió de milagro".
    """
    grammar, asked = tree.grammar, {word.lemma for word in (prompt.top, *prompt.top.kids("xcomp"))}
    changes = [
        (grammar.death.of_subject, grammar.death.alive),
        *((one.by, one.ends) for one in grammar.answering.endings),
    ]
    states = {state for by, ends in changes if verb.lemma in by and asked & ends for state in ends}
    rest = tree.nodes[verb.index + 1 :]
    goes_on = any(
        (word.lemma in states and word.feat("Tense") in ("Pres", None)) or word.cues & {"still", "spared"}
        for word in rest
    )
    is_denied = any("negation" in word.cues for word in (*prompt.words, *verb.kids("advmod", "obj")[1:]))
    return bool(states) and verb.feat("Tense") == "Past" and not (goes_on or is_denied)


def _short_answer(span: range, tree: Tree) -> list[Node]:
    """These words, if they open the turn and have no verb, or only one that echoes: "Yes, I do"."""
    words = tree.nodes[span.start : span.stop]
    while words and words[-1].upos == "PUNCT":
        words.pop()
    if not words:
        return []
    opens = all(_is_hesitation(word) or _is_formula(word) for word in tree.nodes[: span.start])
    said = [word for word in words if not (_is_formula(word) or word.timed)]
    verbs = [word for word in said if word.upos in VERBAL]
    echoes = all(verb.upos == "AUX" or verb.lemma == tree.grammar.answering.do for verb in verbs)
    has_clause = verbs and not (echoes and not any(map(_is_content, said)))
    last, following = words[-1], tree.after(words[-1])
    leans_on_next = last.rel in ("advmod", "mark", "expl") and last.head and last.head.index > last.index
    is_asked = following and following.form.startswith("?")
    if not opens or has_clause or leans_on_next or is_asked or _wavers(tree):
        return []
    # In "No, with my son" the rest is the answer.
    has_content = any(map(_is_content, words))
    return list(dropwhile(lambda word: has_content and word.upos in ("INTJ", "PUNCT"), words))


def _wavers(tree: Tree) -> bool:
    """Whether the turn opens with both a yes and a no, or takes its answer back with a last "as if"."""
    opening = takewhile(lambda word: _is_hesitation(word) or _is_formula(word), tree.nodes)
    last = next((word for word in reversed(tree.nodes) if word.upos != "PUNCT"), tree.nodes[-1])
    is_ironic = {"comparison", "condition"} <= last.cues
    return is_ironic or {"agreement", "disagreement"} <= {cue for word in opening for cue in word.cues}


def _is_formula(word: Node) -> bool:
    return not word.cues.isdisjoint(FORMULAS)


def _is_content(word: Node) -> bool:
    is_empty = _is_formula(word) or word.cues & {"negation", "still", "connective"}
    return word.upos in ("NOUN", "PROPN", "ADJ", "NUM", "ADV", "X") and not is_empty


def _statements(
    prompts: list[Prompt],
    answer: list[Node],
    question: TurnAnalysis,
    tree: Tree,
    tags: Tags,
    span: FactSpan | None,
) -> list[Sentence]:
    """What the answer says, a whole clause at a time. Empty if that is not clear."""
    likely, last = tags.subjects[answer[0].index] if span else None, prompts[-1]
    echoed = {word.lemma for word in last.words if not (last.gap or _offers_choice(last, question.tree))}
    content = [
        word
        for word in answer
        if (_is_content(word) and word.lemma not in echoed)
        or (last.gap and word.upos == "PRON" and "negation" in word.cues)
    ]
    if content:
        prompt = _answered(prompts, content)
        subjects = question.participants.subjects(prompt.clause) if prompt.clause else ()
        has_place = prompt.gap or not prompt.clause or any(map(question.linker.is_person, subjects))
        if not (has_place and can_be_confirmed(prompt, question)):
            return []
        words = as_statement(prompt, question, likely)
        denies = span is not None and span.statuses["negated"] > span.statuses["happened"]
        return list(filter(None, [filled(prompt, words, answer, tree, denies=denies)]))
    is_no = any(word.cues & {"disagreement", "negation"} for word in answer)
    is_yes = any("agreement" in word.cues for word in answer) and not _offers_choice(last, question.tree)
    # "No comment" and "I don't know" deny nothing.
    is_hedged = any(
        word.cues & {"possibility", "comparison"}
        or ("negation" in word.cues and word.cues & {"stalling", "feedback"})
        for word in answer
    )
    if last.gap or is_hedged or not (is_yes or is_no):
        return []
    summary = _summary(prompts, question)
    if (is_no and len(summary) > 1) or not can_be_confirmed(last, question):
        return []
    meant = [one for one in summary if one is last or (one.clause and can_be_confirmed(one, question))]
    found = (
        confirmed(one, as_statement(one, question, likely), question.tree, denied=is_no) for one in meant
    )
    return list(filter(None, found))


def _offers_choice(prompt: Prompt, tree: Tree) -> bool:
    return any("disjunction" in word.cues for word in tree.nodes if word.sentence == prompt.top.sentence)


def _summary(prompts: list[Prompt], question: TurnAnalysis) -> list[Prompt]:
    """The clauses that a yes or a no is to: the last or, if the sentence sums up, all of them."""
    together = [one for one in prompts if one.top.sentence == prompts[-1].top.sentence and not one.gap]
    is_joined = all(one.top.rel == "conj" for one in together[1:])
    return together[-LONGEST_SUMMARY:] if is_joined and sums_up(together[0], question) else prompts[-1:]


def _answered(prompts: list[Prompt], content: list[Node]) -> Prompt:
    """The question that the words answer: the last, unless those after an open one only suggest answers."""
    for place, prompt in reversed(list(enumerate(prompts))):
        wants_number = any(word.cues & {"asks_age", "asks_time"} for word in prompt.words)
        suggest = all(one.clause is None or one.top.lemma == prompt.top.lemma for one in prompts[place + 1 :])
        if prompt.gap and prompt.clause and (suggest or (wants_number and content[0].upos == "NUM")):
            return prompt
    return prompts[-1]


def _completion(
    facts: list[tuple[Sentence, FactSpan]],
    answer: list[Node],
    question: TurnAnalysis,
    question_id: str,
    tree: Tree,
    tags: Tags,
) -> Completion:
    """Put the statements in the place of the answer, each tagged with the judgement that goes with it."""
    own, asked = set(tree.nodes), set(question.tree.nodes)
    said = [word for statement, _ in facts for word in statement]
    sentences = [said, [word for word in answer if word not in said]]
    sentences = _sentences(tree, answer, sentences)
    first = min(
        (word.sentence for word in said if word in asked), default=len(question.tree.parse.sentences) - 1
    )
    words = question.tree.parse.words
    lead_in = Excerpt(question_id, words[question.tree.parse.sentences[first][0]].start, words[-1].end)
    opening = range(answer[0].word.start, answer[-1].word.end)
    for word in said:
        if word.upos != "PROPN" and word.word.text.istitle() and word.word.text != tree.grammar.self_name:
            word.word = replace(word.word, text=word.word.text.lower())
    _give_offsets([word for word in said if word not in own])

    nodes = [word for sentence in sentences for word in sentence]
    place = {word: index for index, word in enumerate(nodes)}
    spans = [
        replace(span, words=range(place[one[0]], place[one[-1]] + 1), statuses=_GRAMMARS_STATUS)
        for one, span in facts
    ]
    shift = len(nodes) - len(tree.nodes)
    spans += [
        replace(one, words=range(one.words.start + shift, one.words.stop + shift))
        for one in tags.spans
        if one.words.start > answer[-1].index
    ]
    meant = question.referents.mentions
    subjects = {word: _subject_of(word, (tree, question.tree)) for word in said}
    entities = filter(None, (question.linker.get(one) for ids in meant.values() for one in ids))
    someones = {entity.id for entity in entities if entity.kind == "person" and not entity.generic}
    completed_tags = replace(
        tags,
        spans=spans,
        subjects=[subjects.get(word) or tags.subjects[word.index] for word in nodes],
        people=[
            tags.people[word.index]
            if word in own
            else float(word in asked and not someones.isdisjoint(meant.get(word.index, ())))
            for word in nodes
        ],
    )
    return Completion(assembled(sentences, tree.parse), completed_tags, lead_in, opening, is_answer=True)


def _subject_of(word: Node, trees: Sequence[Tree]) -> Subject:
    """What the tagger would say of the subject of the word's clause, which it has not read."""
    parts = (
        part for above in (word, *word.ancestors()) for part in (*above.kids("nsubj", "aux", "cop"), above)
    )
    marked = next((part for part in parts if part.rel == "nsubj" or part.feat("VerbForm") == "Fin"), None)
    if marked and marked.feat("Person") == "1":
        return Subject(1, 0, 0)
    is_anothers = any(marked in tree.nodes and is_person(marked, tree) for tree in trees if marked)
    return Subject(0, 1, 0) if is_anothers else Subject(0, 0.5, 0.5)


def _sentences(tree: Tree, answer: list[Node], in_its_place: list[Sentence]) -> list[Sentence]:
    """The tree's sentences, with others in the place of the answer's words and of the marks after them."""
    start, end = answer[0].index, answer[-1].index + 1
    marks = list(
        takewhile(
            lambda word: word.upos == "PUNCT" and word.sentence == answer[-1].sentence, tree.nodes[end:]
        )
    )
    *others, last = filter(None, in_its_place)

    def by_sentence(words: list[Node]) -> list[Sentence]:
        return [list(sentence) for _, sentence in groupby(words, attrgetter("sentence"))]

    return [
        *by_sentence(tree.nodes[:start]),
        *others,
        last + marks,
        *by_sentence(tree.nodes[end + len(marks) :]),
    ]


def _give_offsets(borrowed: Sequence[Node]) -> None:
    """Give the words negative offsets, with a space between any two that were not written as one."""
    end = BORROWED_END
    for node, before in zip_longest(reversed(borrowed), reversed(borrowed[:-1])):
        word = node.word
        is_joined = before and 0 < before.word.end == word.start and _is_as_said(before) and _is_as_said(node)
        node.word = replace(word, start=end - len(word.text), end=end)
        end = node.word.start - (not is_joined)


def _is_as_said(node: Node) -> bool:
    return fold(node.word.text) == node.form
