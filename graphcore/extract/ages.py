"""A present age dates a birth: "I am 74", "mia madre ha novant'anni"."""

from datetime import date, timedelta
from itertools import pairwise

from dateutil.relativedelta import relativedelta
from msgspec.structs import replace

from graphcore.extract.clauses import Clause
from graphcore.extract.reading import Reading
from graphcore.extract.statements import Statement
from graphcore.extract.time import grammar as time_grammar
from graphcore.extract.time.tokens import tokenize
from graphcore.extract.tree import Node, Tree
from graphcore.model.time import When

OLDEST = 115
SHORT_YEARS = range(25, 100)


def note_ages(statements: list[Statement], reading: Reading, today: date) -> None:
    cast = reading.cast
    for statement in statements:
        stance = statement.stance
        if stance.tense != "present" or stance.status != "happened" or len(statement.subjects) != 1:
            continue
        person = cast.get(statement.subjects[0])
        if (
            person
            and person.kind in ("self", "person")
            and not person.plural
            and not reading.asks(statement.clause)
        ):
            if age := _age(statement.clause):
                last = today - relativedelta(years=age)
                first = last - relativedelta(years=1) + timedelta(days=1)
                cast.put(replace(person, born=When(first, last, "age")))


def note_birth_year(reading: Reading, today: date) -> None:
    """ "Soy del 48", "date of birth: 1948": a year after one of the phrases that give one's own."""
    for cue, number in pairwise(word for word in reading.tree.nodes if word.upos != "PUNCT"):
        speaker = reading.cast.get(reading.voice.speaker)
        if speaker and "birth_year" in cue.cues and "birth_year" not in number.cues:
            for value in _values([number], reading.tree):
                year = value + 1900 if value in SHORT_YEARS else value
                if 0 < today.year - year <= OLDEST:
                    reading.cast.put(
                        replace(speaker, born=When(date(year, 1, 1), date(year, 12, 31), "said"))
                    )


def _values(numbers: list[Node], tree: Tree) -> list[int]:
    times = time_grammar.grammar_of(tree.language)
    texts = [token.text for token in tokenize([number.word for number in numbers], times.contractions)]
    return [int(found.value) for found in times.numbers.read(texts) if found.value.isdecimal()]


def _age(clause: Clause) -> int | None:
    grammar, node = clause.tree.grammar, clause.node
    if clause.among(grammar.having) and grammar.null_subjects:
        # "Ho vent'anni di esperienza" is no age.
        years = [
            word
            for word in node.kids("obj", "obl")
            if word.lemma in grammar.age_words and not word.kids("nmod", "case")
        ]
        numbers = [number for word in years for number in word.kids("nummod")]
    elif clause.copular and not node.preposition and not grammar.null_subjects:
        measures = [node, *node.kids("obl", "nmod")] if node.lemma in grammar.age_words else []
        bare = [node] if node.upos == "NUM" and not node.kids("nmod") else []
        numbers = bare + [
            number for word in measures for number in word.kids("nummod") if word.lemma in grammar.age_words
        ]
    else:
        return None
    return next((value for value in _values(numbers, clause.tree) if value <= OLDEST), None)
