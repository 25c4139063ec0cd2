"""The genogram in words, for a screen reader, a tooltip or a terminal."""

from graphcore.clinic.translations import words
from graphcore.clinical.genogram.records import Genogram, Member, Tie
from graphcore.model.parse import Language


def tie_name(tie: Tie, language: Language) -> str:
    """The kind of a tie, with its years: "married 1988, divorced 1999"."""
    names = words(language)["tie_names"]
    began = [] if tie.ended and tie.kind == "couple" else [f"{names[tie.kind]} {tie.since}"]
    ended = [f"{names[tie.ended]} {tie.until}"] if tie.ended else []
    return ", ".join(part.strip() for part in (*began, *ended))


def tie_sentence(genogram: Genogram, tie: Tie) -> str:
    one, other = (next(one.label for one in genogram.members if one.id == end) for end in tie.people)
    texts = words(genogram.language)["genogram"]
    template = texts["descent" if tie.kind == "parent" else "between"]
    return template.format(one=one, other=other, tie=tie_name(tie, genogram.language))


def health_words(member: Member, language: Language) -> list[str]:
    past = words(language)["genogram"]["past"]
    return [
        one.value if one.current or member.died else past.format(value=one.value) for one in member.health
    ]


def describe(genogram: Genogram, member: Member) -> str:
    """One member, with their marks, parents, partners and bonds."""
    texts = words(genogram.language)["genogram"]
    labels = {one.id: one.name or one.role for one in genogram.members}
    parents = [
        labels[tie.people[0]] for tie in genogram.ties if (tie.kind, tie.people[1]) == ("parent", member.id)
    ]
    if len(parents) == 1 and not genogram.plain:
        parents.append(texts["other_parent"])
    parts = [
        member.placeholder and not genogram.plain and texts["placeholder"],
        member.years,
        member.note,
        parents and texts["parents"].format(names=", ".join(parents)),
        member.at_home and texts["at_home"],
        *health_words(member, genogram.language),
        *(
            f"{labels[other]}: {tie_name(tie, genogram.language)}"
            for tie in genogram.ties
            if tie.kind != "parent" and member.id in tie.people
            for other in set(tie.people) - {member.id}
        ),
    ]
    return "; ".join([member.label, *(part for part in parts if isinstance(part, str) and part)])
