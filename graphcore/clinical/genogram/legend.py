"""The legend: the symbols that one genogram uses, each with its meaning."""

from markupsafe import Markup

from graphcore.clinic.translations import words
from graphcore.clinical.face_sheet import Entry
from graphcore.clinical.genogram import symbols
from graphcore.clinical.genogram.records import BONDS, UNIONS, Genogram, Member
from graphcore.extract.lexicon.substances import substance_keys
from graphcore.model.ids import SELF

WIDTH, HEIGHT = 44, 30
"""Of the box that each symbol is drawn in."""


def health_marks(member: Member) -> dict[str, bool]:
    """Which halves of their symbol are filled. "An alcoholic" is a condition, but of a substance."""
    of_substance = [_is_of_substance(entry) for entry in member.health]
    return {"is_ill": not all(of_substance), "uses_substance": any(of_substance)}


def _is_of_substance(entry: Entry) -> bool:
    return entry.field == "substance" or bool(substance_keys(entry.value.lower().split()))


def legend(genogram: Genogram) -> list[tuple[Markup, str]]:
    members, ties = genogram.members, genogram.ties
    health = [health_marks(one) for one in members]
    me = next(one for one in members if one.id == SELF)
    people: dict[str, Markup | bool] = {
        "patient": not genogram.plain and symbols.person(me.sex, is_patient=True),
        **{str(one.sex): symbols.person(one.sex) for one in members},
        "placeholder": any(one.placeholder for one in members)
        and symbols.person("unknown", is_placeholder=True),
        "group": any(one.group for one in members) and symbols.person("unknown", is_group=True),
        "died": any(one.died for one in members) and symbols.person("male", has_died=True),
        "ill": any(one["is_ill"] for one in health) and symbols.person("male", is_ill=True),
        "substance": any(one["uses_substance"] for one in health)
        and symbols.person("male", uses_substance=True),
    }
    x, y = WIDTH / 2, HEIGHT / 2
    found = {
        name: symbols.tag("g", symbol, transform=f"translate({x} {y}) scale(.55)")
        for name, symbol in people.items()
        if isinstance(symbol, Markup)
    }
    path = [(2 + 5.0 * step, y) for step in range(9)]
    for tie in ties:
        if tie.kind in BONDS:
            found[tie.kind] = symbols.bond(path, tie.kind)
        elif tie.kind in UNIONS and not genogram.plain:
            found[tie.kind] = symbols.union(path, tie.kind, None, (x, y))
            found |= {tie.ended: symbols.union(path, "married", tie.ended, (x, y))} if tie.ended else {}
    children = [tie.people[1] for tie in ties if tie.kind == "parent"]
    if not genogram.plain and any(children.count(one) == 1 for one in children):
        found["other_parent"] = symbols.line([(x, 0), (x, HEIGHT)]) + symbols.unknown_parent(x, y)
    if any(one.at_home for one in members):
        found["household"] = symbols.household(2, 2, WIDTH - 4, HEIGHT - 4)
    return [(found[name], text) for name, text in words(genogram.language)["legend"].items() if name in found]
