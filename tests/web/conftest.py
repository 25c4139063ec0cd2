from contextlib import closing

import pytest

from graphcore.actions.access import Access
from graphcore.actions.conversations import Conversations
from graphcore.server.service import running_without_agent
from graphcore.web.app import create_app
from tests.web.helpers import Visitor, chromium

LIFE = [
    "I married Tom in 1979.",
    "I worked as a nurse in Leeds.",
    "It rained at our wedding, but we danced all night.",
    "My sister Helen moved to York in 1990.",
    "Nell rang me yesterday.",
]


@pytest.fixture
def app(memory):
    with closing(Conversations(memory, Access())) as conversations:
        yield create_app(conversations)


@pytest.fixture
def staff(app):
    return app.state.site.staff


@pytest.fixture
def doctor(staff):
    return staff.add("Dr Rossi")


@pytest.fixture
def ruth(memory, doctor):
    patient = memory.patient("ruth", language="en", country="GB", timezone="UTC")
    turns = [
        {"text": text, "turn_id": f"t{n}", "said_at": f"2025-03-0{n + 1}T10:00:00"}
        for n, text in enumerate(LIFE)
    ]
    patient.add_many(turns, consolidate=True)
    memory.caseloads.assign(doctor, "ruth")
    return patient


@pytest.fixture
def visitor(app, doctor):
    """Dr Rossi, signed in."""
    return Visitor(app).as_staff(doctor)


@pytest.fixture
def api(app, staff, doctor):
    client = Visitor(app)
    client.headers = {"Authorization": f"Bearer {staff.create_token(doctor, 'tests')}"}
    return client


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def origin(memory):
    with running_without_agent(memory) as url:
        yield url
