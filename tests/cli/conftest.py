import json
import shutil
from typing import NamedTuple

import pytest

from graphcore.cli.app import main

SESSION = """Session 1, 12 March 2024

Therapist: Tell me about your family.
Anna: I married Tom in 1977.
Therapist: And lately?
Anna: Yesterday I argued with my sister Lucy.
Anna: I lost my job in 2019.
"""


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs `lifeweave` in an empty folder."""
    monkeypatch.chdir(tmp_path)
    for variable in ("LIFEWEAVE_STORE", "FORCE_COLOR"):
        monkeypatch.delenv(variable, raising=False)

    def run(*arguments):
        capsys.readouterr()
        return Outcome(main(arguments), *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def session_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("transcripts") / "session.txt"
    path.write_text(SESSION)
    return str(path)


@pytest.fixture(scope="session")
def imported_store(tmp_path_factory, session_file):
    path = tmp_path_factory.mktemp("store") / "clinic.db"
    assert main(["import", "anna", session_file, "--timezone", "Europe/Rome", "--store", str(path)]) == 0
    return path


@pytest.fixture
def anna(imported_store, tmp_path):
    """Anna's session is in the default store."""
    shutil.copy(imported_store, tmp_path / "lifeweave.db")
