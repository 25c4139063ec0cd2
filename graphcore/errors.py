"""Expected errors. A message is one line, says what to do, and never quotes a patient."""


class LifeweaveError(Exception):
    """Base of every error that a caller can act on."""


class InputError(LifeweaveError, ValueError):
    """An argument, a setting or a file that cannot be used as given."""


class NotFoundError(LifeweaveError, LookupError):
    """No such patient, turn, flag or correction."""


class StoreError(LifeweaveError):
    """The store cannot be opened, read or written."""


class ConflictError(StoreError):
    """Another writer changed the patient first."""


class ModelError(LifeweaveError):
    """A model is missing or cannot be loaded."""


class ServiceError(LifeweaveError):
    """Rasa or the action server cannot be set up, started or reached."""
