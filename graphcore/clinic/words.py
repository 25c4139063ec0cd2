"""The words of the pages, and the errors that are told in the reader's language."""

from graphcore.errors import InputError
from graphcore.model.parse import Language
from graphcore.resources import read_data

Words = dict[str, dict[str, str]]


def words(language: Language) -> Words:
    return read_data(f"{language}/web", Words)


class Problem(InputError):
    """`key` names its text in the table `problems`."""

    def __init__(self, key: str, status: int = 400, **values: object) -> None:
        self.key, self.status, self.values = key, status, values
        super().__init__(self.told_in("en"))

    def about(self, file: str) -> "Problem":
        return Problem(self.key, self.status, **self.values, file=file)

    def told_in(self, language: Language) -> str:
        text = words(language)["problems"][self.key].format(**self.values)
        return f"{self.values['file']}: {text}" if "file" in self.values else text
