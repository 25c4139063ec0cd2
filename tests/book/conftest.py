import pytest

from tests.book.helpers import LIFE, enter


@pytest.fixture
def edna(memory):
    patient = memory.patient("Edna Lloyd-Price", language="en", born="1938-04-02")
    enter(patient, LIFE)
    return patient
