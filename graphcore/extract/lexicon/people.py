"""Kin terms and roles: what each concept implies, and each language's words for it."""

from functools import cache

from msgspec import Struct, structs

from graphcore.data.files import read_data
from graphcore.extract.lexicon.table import Sense, key
from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.personal import Entity, Gender

Words = dict[str, list[str]]


class _Role(Struct, frozen=True):
    gender: Gender | None = None
    unique: bool = False
    collective: bool = False
    includes: tuple[str, ...] = ()
    ages: tuple[int, int] | None = None


class _Roles(Struct, frozen=True):
    kin: dict[str, _Role]
    roles: dict[str, _Role]
    others: dict[str, _Role]
    converses: dict[str, tuple[str, ...]]


class _People(Struct, frozen=True):
    singular: Words
    feminine: Words
    masculine: Words
    plural: Words
    owned: Words
    owned_plural: Words


@cache
def ages_with_kin() -> dict[str, tuple[int, int]]:
    """For some kin terms, the ages at which a person can have such a relative alive, as a rule."""
    return {
        concept: role.ages for concept, role in read_data("lexicon/roles", _Roles).kin.items() if role.ages
    }


@cache
def roles() -> dict[str, Sense]:
    """Every kin term and role, by concept."""
    data = read_data("lexicon/roles", _Roles)
    return {
        concept: Sense(
            concept,
            "person",
            role.gender,
            relationship=concept not in data.others,
            kin=concept in data.kin,
            unique=role.unique,
            includes=role.includes,
            collective=role.collective,
        )
        for concept, role in (data.kin | data.roles | data.others).items()
    }


@cache
def converses() -> dict[str, tuple[str, ...]]:
    """For what a teller may be to the patient, what the patient may be to them."""
    return read_data("lexicon/roles", _Roles).converses


@cache
def people(language: Language, owned: bool) -> dict[str, Sense]:
    """The senses of the language's words for people. With `owned`, as read after a possessive: "mi mujer"."""
    data = read_data(f"{language}/people", _People)
    senses = (
        _senses(data.plural, plural=True)
        | _senses(data.masculine, gender="Masc")
        | _senses(data.feminine, gender="Fem")
        | _senses(data.singular)
    )
    return senses | _senses(data.owned) | _senses(data.owned_plural, plural=True) if owned else senses


def role_named(word: str) -> Sense | None:
    """The kin term or role that a typed word names, in any of the languages."""
    senses = (people(language, owned=True).get(key(word.strip())) for language in LANGUAGES)
    return next((one for one in (roles().get(word.strip()), *senses) if one and one.relationship), None)


def is_kin(concept: str | None) -> bool:
    role = roles().get(concept or "")
    return bool(role and role.kin)


def is_group(entity: Entity) -> bool:
    """Whether it is several people: "my friends", "the family"."""
    role = roles().get(entity.concept or "")
    return entity.plural or bool(role and role.collective)


def term_for(concept: str, language: Language, gender: Gender | None = None) -> str | None:
    """The language's standard word for a kin term or role."""
    data = read_data(f"{language}/people", _People)
    gendered = (data.feminine, data.singular) if gender == "Fem" else (data.singular, data.masculine)
    tables = (*gendered, data.feminine, data.masculine, data.plural)
    return next((words[concept][0] for words in tables if concept in words), None)


def _senses(words: Words, **changes: object) -> dict[str, Sense]:
    return {
        key(form): structs.replace(roles()[concept], **changes)
        for concept, forms in words.items()
        for form in forms
    }
