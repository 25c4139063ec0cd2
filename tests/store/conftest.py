import shutil
import subprocess
import uuid

import pytest

from graphcore.store.connect import open_store
from tests.store.released import neo4j_store, sqlite_store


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


@pytest.fixture(params=["sqlite", "neo4j"])
def released(request, tmp_path):
    """A store as version 0.1 wrote it: its location, and what it holds."""
    if request.param == "sqlite":
        return sqlite_store(tmp_path)
    return neo4j_store(*request.getfixturevalue("empty_neo4j"))


@pytest.fixture
def small_disk(tmp_path):
    """An empty folder with 2 MB of room."""
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user cannot mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)
