import uuid

import pytest

from graphcore.store.connect import open_store


@pytest.fixture(params=["sqlite", "neo4j"])
def location(request, tmp_path):
    return str(tmp_path / "clinic.db") if request.param == "sqlite" else request.getfixturevalue("neo4j_uri")


@pytest.fixture
def prefix():
    """Starts the id of each of a test's patients, as the server may hold others."""
    return f"test-{uuid.uuid4().hex}-"


@pytest.fixture
def anna(prefix):
    return f"{prefix}anna"


@pytest.fixture
def store(location, prefix):
    store = open_store(location)
    yield store
    for patient_id in store.patient_ids():
        if patient_id.startswith(prefix):
            store.erase(patient_id)
    store.close()
