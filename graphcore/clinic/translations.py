"""The translated texts of the pages, from data/LANGUAGE/web/, and errors that use them."""

from collections.abc import Sequence
from functools import cache

from graphcore.data.files import DATA, read_data
from graphcore.errors import InputError, LifeweaveError
from graphcore.model.parse import Language

Words = dict[str, dict[str, str]]


@cache
def words(language: Language) -> Words:
    """The tables of all the files in data/LANGUAGE/web/. Tables of one name are joined."""
    tables: Words = {}
    for file in sorted((DATA / language / "web").glob("*.toml")):
        for name, table in read_data(f"{language}/web/{file.stem}", Words).items():
            tables[name] = tables.get(name, {}) | table
    return tables


def explained(error: LifeweaveError, language: Language) -> str:
    """The error as the pages show it."""
    if isinstance(error, SeveralErrors):
        return "\n".join(explained(one, language) for one in error.errors)
    texts = words(language)
    text = texts["problems"][error.key].format(options=texts["options"], **error.values)
    return f"{error.file}: {text}" if error.file else text


class Problem(InputError):
    """An error whose text on the pages also serves, in English, as its message to programs.

    `key` names its text in the table `problems`, `values` fill that text, and `status` is the HTTP status.
    """

    def __init__(self, key: str, status: int = 400, **values: object) -> None:
        self.key, self.status, self.values = key, status, values
        super().__init__(explained(self, "en"))


class SeveralErrors(InputError):
    """Errors to report together, such as one for each of several files."""

    def __init__(self, errors: Sequence[LifeweaveError]) -> None:
        self.errors = errors
        super().__init__("\n".join(map(str, errors)))
