"""Builds the table of medicines' names from public lists in DIR/medicines, which docs/lexicon.md describes.

DrugBank gives each ingredient its English name. An ingredient is a medicine if a register or Wikipedia has a
product with it, or if it has an international nonproprietary name. A name on which the lists disagree means
nothing, unless medicines.toml settles it.
"""

import csv
import lzma
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import openpyxl
from msgspec import Struct

from graphcore.extract.lexicon.medicines import (
    AND,
    INEXACT_LENGTHS,
    LONGEST_NAME,
    TABLE_PATH,
    Medicines,
    closest_generic,
    is_everyday_word,
    sound,
    words_of,
)
from graphcore.extract.lexicon.substances import substance_keys
from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.text import fold

OWN_LIST = Path(__file__).with_suffix(".toml")
SHORTEST_NAME = 5
"""In letters. The lists' shorter names are mostly abbreviations."""
CONTRACEPTIVES = ("G02B", "G03A", "G03H")
"""ATC groups whose brands are often women's names."""

_PLAIN_NAME = re.compile(r"[a-z]+(?:[ -][a-z]+)*")


class OwnList(Struct, frozen=True, forbid_unknown_fields=True):
    """medicines.toml, which explains each part."""

    salts: list[str]
    forms: list[str]
    variants: list[str]
    not_medicines: list[str]
    unclear: list[str]
    ingredients: dict[str, list[str]]
    local_brands: dict[Language, dict[str, str]]
    brands: dict[str, list[str]]


class Product(NamedTuple):
    name: str
    """As listed: "SUBOXONE 8 mg/2 mg COMPRIMIDOS"."""
    ingredients: list[str]
    atc: str = ""


class Ingredients:
    """Finds the generic name of an ingredient, whatever its language or salt."""

    def __init__(self, drugbank: dict[str, list[str]], own: OwnList) -> None:
        self.salts = frozenset(map(sound, own.salts))
        self.own = {
            " ".join(words_of(one)): name for name, ones in own.ingredients.items() for one in (name, *ones)
        }
        self._by_name = {common: common for common in drugbank} | self.own
        synonyms = _agreed((sound(name), common) for common, names in drugbank.items() for name in names)
        self._by_sound = synonyms | _agreed((sound(name), generic) for name, generic in self._by_name.items())
        self._left_out = set(own.not_medicines)

    def generic(self, *ingredients: str) -> str:
        """Empty if any ingredient is unknown."""
        names = {self._one(self._one(ingredient)) for ingredient in ingredients}
        return AND.join(sorted(names)) if all(names) and names.isdisjoint(self._left_out) else ""

    def _one(self, ingredient: str) -> str:
        words = words_of(re.sub(r"\(.*\)", "", ingredient))
        bare = [word for word in words if sound(word) not in self.salts]
        names = (" ".join(one) for one in (bare, words) if one)
        found = (self._by_name.get(name) or self._by_sound.get(sound(name)) for name in names)
        return next(filter(None, found), "")


def build(data: Path) -> None:
    folder = data / "medicines"
    own = msgspec.convert(tomllib.loads(OWN_LIST.read_text(encoding="utf-8")), OwnList)
    drugbank = dict(_synonyms(folder / "drugbank vocabulary.csv"))
    mesh = list(_synonyms(folder / "drugs_dictionary_mesh.csv"))
    ingredients = Ingredients(drugbank, own)
    lists = [list(read(folder)) for read in (_spanish_register, _italian_register, _wikipedia)]
    products = [product for one in lists for product in one]
    own_names = {
        " ".join(words_of(name)): generic
        for generic, names in (*own.ingredients.items(), *own.brands.items())
        for name in (generic, *names, *(one.replace("-", "") for one in names))
    }
    sold = {ingredients.generic(*product.ingredients) for product in products} | {*own_names.values()}
    found = sold | {ingredients.generic(name) for name, others in drugbank.items() if _has_inn(name, others)}
    generics = {one for name in found if name for one in (name, *name.split(AND))}

    brands = [_brands(one, ingredients) for one in lists]
    synonyms = _other_names([*drugbank.items(), *mesh], ingredients, generics)
    names = {name: one for name, one in _merged(brands, synonyms).items() if _is_distinctive(name)}
    # MeSH files a medicine's close relatives under it, such as armodafinil under modafinil.
    names |= {name: ingredients.generic(name) for name in names if name in drugbank}
    names |= _spellings(products, ingredients, generics) | own_names | dict.fromkeys(own.unclear, "")
    names = {name: generic if generic in generics else "" for name, generic in names.items()}

    listings = Counter(name for one in (*brands, dict(synonyms)) for name in one)
    common = {name for name, count in listings.items() if count > 1} | own_names.keys()
    common |= _spellings(products, ingredients, sold - {""}).keys()
    spellings = {name: name for name in generics if AND not in name} | ingredients.own
    table = Medicines(
        generics=frozenset(generics),
        names=names,
        common=frozenset(filter(names.get, common)),
        local_names=own.local_brands,
        sounds=_agreed((sound(name), generic) for name, generic in spellings.items()),
        salts=ingredients.salts,
        forms=frozenset(map(fold, own.forms)),
        variants=frozenset(own.variants),
    )
    table.names.update(dict.fromkeys(_lookalikes(drugbank, ingredients, table), ""))
    TABLE_PATH.write_bytes(lzma.compress(msgspec.json.encode(table, order="deterministic")))


def _agreed(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Each name's meaning, which is empty if it has several."""
    meanings: dict[str, set[str]] = defaultdict(set)
    for name, meaning in pairs:
        meanings[name].add(meaning)
    return {name: ones.pop() if len(ones) == 1 else "" for name, ones in meanings.items()}


def _has_inn(name: str, synonyms: list[str]) -> bool:
    """Whether it has an international nonproprietary name, which shows in its Latin form: "temazepamum"."""
    return sound(name) in {sound(one.removesuffix("um")) for one in synonyms if one.endswith("um")}


def _brands(products: list[Product], ingredients: Ingredients) -> dict[str, str]:
    """The first word of each product's name, and its first two if they mean another: "Cozaar Plus"."""
    named = [
        (words, ingredients.generic(*product.ingredients))
        for product in products
        if (words := words_of(re.split(r"[\d,]", product.name)[0]))
        and not product.atc.startswith(CONTRACEPTIVES)
    ]
    short = _agreed((words[0], generic) for words, generic in named)
    short |= _agreed((words[0], generic) for words, generic in named if len(words) == 1)
    long = _agreed((" ".join(words[:2]), generic) for words, generic in named if len(words) > 1)
    return short | {
        name: generic
        for name, generic in long.items()
        if generic != short[first := name.split()[0]] and (AND in generic or not ingredients.generic(first))
    }


def _other_names(
    entries: list[tuple[str, list[str]]], ingredients: Ingredients, generics: set[str]
) -> list[tuple[str, str]]:
    """The medicines' synonyms of one word, each with its generic name."""
    named = ((ingredients.generic(common), synonyms) for common, synonyms in entries)
    return [(one, name) for name, synonyms in named if name in generics for one in synonyms if " " not in one]


def _merged(lists: list[dict[str, str]], synonyms: list[tuple[str, str]]) -> dict[str, str]:
    """The names on which all agree, though MeSH lists a combination's brand under one ingredient."""
    brands = _agreed(pair for one in lists for pair in one.items())
    others = [(name, generic) for name, generic in synonyms if generic not in brands.get(name, "").split(AND)]
    return _agreed([*brands.items(), *others])


def _spellings(products: list[Product], ingredients: Ingredients, generics: set[str]) -> dict[str, str]:
    """The generic names as the registers and English spell them, and a combination's in both orders."""
    listed = {one for product in products for one in product.ingredients}
    bare = ([word for word in words_of(one) if sound(word) not in ingredients.salts] for one in listed)
    names = {words[0]: ingredients.generic(words[0]) for words in bare if len(words) == 1}
    names = {name: generic for name, generic in names.items() if generic in generics}
    for generic in sorted(generics):
        for parts in (generic.split(AND), generic.split(AND)[::-1]):
            if len(words := words_of(" ".join(parts))) <= LONGEST_NAME:
                names[" ".join(words)] = generic
    return {name: generic for name, generic in names.items() if len(name) >= SHORTEST_NAME}


def _is_distinctive(name: str) -> bool:
    first = name.split()[0]
    is_a_word = substance_keys([first]) or any(is_everyday_word(first, language) for language in LANGUAGES)
    return len(first) >= SHORTEST_NAME and not is_a_word


def _lookalikes(drugbank: Iterable[str], ingredients: Ingredients, table: Medicines) -> list[str]:
    """The other substances of DrugBank that would be taken for a misspelt medicine."""
    unlisted = (name for name in drugbank if name not in table.names and len(name) in INEXACT_LENGTHS)
    return [
        name
        for name in unlisted
        if " " not in name and closest_generic(name, table) not in (None, "", ingredients.generic(name))
    ]


def _rows(path: Path, encoding: str = "utf-8", delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(encoding=encoding, newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def _plain_names(names: str) -> list[str]:
    """Those of a cell's names that are no formula, code or markup."""
    folded = (fold(name).strip() for name in names.split("|"))
    return [name.replace("-", " ") for name in folded if _PLAIN_NAME.fullmatch(name)]


def _synonyms(path: Path) -> Iterator[tuple[str, list[str]]]:
    for row in _rows(path):
        yield from ((common, _plain_names(row["Synonyms"])) for common in _plain_names(row["Common name"]))


def _wikipedia(folder: Path) -> Iterator[Product]:
    for row in _rows(folder / "drugs_dictionary_wikipedia.csv"):
        # A longer name, such as "Advil Dual Action", says nothing of its first word alone.
        names = (name for name in _plain_names(row["Synonyms"]) if " " not in name)
        yield from (Product(name, row["Common name"].split("/")) for name in names)


def _italian_register(folder: Path) -> Iterator[Product]:
    for row in _rows(folder / "Lista_farmaci_equivalenti.csv", "cp1252", ";"):
        yield Product(row["Farmaco"], re.split("[+/]", row["Principio attivo"]), row["ATC"])


def _spanish_register(folder: Path) -> Iterator[Product]:
    with (folder / "Medicamentos.xls").open("rb") as file:  # Despite its name, it is an .xlsx workbook.
        header, *rows = openpyxl.load_workbook(file, read_only=True).worksheets[0].values
    for row in (dict(zip(header, (str(cell or "") for cell in cells), strict=False)) for cells in rows):
        yield Product(row["Medicamento"], row["Principios Activos"].split(", "), row["Cód. ATC"])
