"""Expected errors. A message is one line, says what to do, and never quotes a patient."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Self


class LifeweaveError(Exception):
    """Base of every error that a caller can act on.

    Its message is English, for programs and the command line. The pages show instead the text that `key`
    names in the table `problems` of data/LANGUAGE/web/, filled with `values`.
    """

    key = "unexpected"
    values: Mapping[str, object] = {}
    file: str | None = None

    def shown_as(self, key: str, /, **values: object) -> Self:
        """Name the text that the pages show for this error."""
        self.key, self.values = key, values
        return self

    def about(self, file: str) -> Self:
        """Start the message with the name of the file that caused the error, and keep it on one line."""
        self.file, self.args = file, (" ".join(f"{file}: {self}".splitlines()),)
        return self


class InputError(LifeweaveError, ValueError):
    """An argument, a setting or a file that cannot be used as given."""

    key = "bad_request"


class NotFoundError(LifeweaveError, LookupError):
    """No such patient, turn, flag or correction."""

    key = "gone"


class StoreError(LifeweaveError):
    """The store cannot be opened, read or written."""

    key = "store_failed"


class ConflictError(StoreError):
    """Another writer changed the patient first."""

    key = "conflict"


class ModelError(LifeweaveError):
    """A model is missing or cannot be loaded."""

    key = "model_failed"


class ServiceError(LifeweaveError):
    """Rasa or the action server cannot be set up, started or reached."""


@contextmanager
def as_model_error(model: str) -> Iterator[None]:
    """Raises whatever a model's runtime throws as a `ModelError`, which callers know how to survive."""
    try:
        yield
    except LifeweaveError:
        raise
    except Exception as error:
        # The error's own text could quote the patient.
        raise ModelError(f"{model} failed with {type(error).__name__}: try again.") from error


def require_extra(extra: str, needed_by: str) -> None:
    """Raise a `ModelError` with the command to run, unless one of the package's extras is installed."""
    package = "torch" if extra == "gpu" else extra
    if find_spec(package) is None:
        raise ModelError(
            f'{needed_by} needs the extra "{extra}": run pip install ".[{extra}]" in the folder of Lifeweave.'
        )
