"""Two applications on one store, of either kind, with requests going to each in turn."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import pytest

from graphcore.clinic.rate_limits import TokenRateLimit
from graphcore.clinic.translations import Problem
from graphcore.model.clinic import Allowance, LinkMaker, digest_of
from tests.web.helpers import PASSWORD, Visitor, photo, secret_in, serving

PLAIN = {"new_patient": False, "allow_future": False}

PAGES = (
    "brief people graph sessions tree timeline book story import flags review corrections record log search"
)
TRANSCRIPT = b"12 March 2024\n\nTherapist: And then?\nPatient: I married Tom in 1979."


@pytest.fixture
def name():
    """Starts the name of each patient and account, as a Neo4j server may hold others."""
    return f"test-{uuid.uuid4().hex}"


@pytest.fixture(params=["sqlite", "neo4j"])
def replicas(request, tmp_path, name):
    location = tmp_path / "clinic.db" if request.param == "sqlite" else request.getfixturevalue("neo4j_uri")
    # Tests that share a server also share an address.
    clinic = {"media_folder": str(tmp_path / "media"), "attempts_per_address": 10_000}
    with serving(location, **clinic) as one, serving(location, **clinic) as other:
        yield one, other
        site = one.state.site
        for account in site.staff.accounts():
            if account.id.startswith(name):
                site.staff.remove(account)
        for patient_id in site.memory.patients():
            if patient_id.startswith(name):
                site.memory.patient(patient_id).erase()


@pytest.fixture
def site(replicas):
    return replicas[0].state.site


@pytest.fixture
def balanced(replicas):
    turns = cycle(replicas)

    async def proxy(scope, receive, send):
        await next(turns)(scope, receive, send)

    proxy.state = replicas[0].state
    return proxy


def at_once(*calls):
    """The results of those that were not refused."""
    with ThreadPoolExecutor(len(calls)) as pool:
        futures = [pool.submit(call) for call in calls]
    return [future.result() for future in futures if not isinstance(future.exception(), Problem)]


def test_a_whole_visit_needs_no_sticky_session(balanced, site, name, tmp_path):
    invitation, at = site.staff.invite(site.staff.add(name)), f"/patients/{name}"
    Visitor(balanced).send_form("/setup", invitation=invitation, name=name, password=PASSWORD, again=PASSWORD)
    visitor = Visitor(balanced)
    visitor.send_form("/login", name=name, password=PASSWORD)
    visitor.open("/new")
    visitor.send_form("/new", name=name, language="en")
    files = {"files": ("talk.txt", TRANSCRIPT)}
    assert "I married Tom" in visitor.send_form(f"{at}/import", files).text
    assert "added: 2" in visitor.send_form(f"{at}/import", files, confirmed="true").json()["done"]
    story = {"turn_id": "s", "text": "I bought a boat.", "year": "1984"}
    event = visitor.send_form(f"{at}/story", {"files": ("a.jpg", photo())}, **story).json()["go"]
    (file,) = site.memory.patient(name).album.files("s")
    for _ in range(2):
        assert "1984" in visitor.open(event)
    for _ in range(2):
        assert visitor.get(f"{at}/media", params={"turn": "s", "name": file.name}).content == photo()
    assert "Tom" in visitor.open(f"{at}/search?q=wedding")
    for page in PAGES.split():
        assert name in visitor.open(f"{at}/{page}")
    visitor.send_form(f"{at}/links")
    visitor.send_form(f"{at}/forget", turn="s")
    assert ["boat" in visitor.open(f"{at}/timeline") for _ in range(2)] == [False, False]
    visitor.send_form(f"{at}/erase", name=name)
    assert [visitor.get(f"{at}/brief").status_code for _ in range(2)] == [403, 403]
    assert list((tmp_path / "media").iterdir()) == site.memory.clinic.records(LinkMaker, name) == []
    session = visitor.cookies["lifeweave-staff"]
    visitor.send_form("/logout")
    assert site.staff.holder("session", session) is None


def test_wrong_passwords_add_up_across_replicas(balanced, name):
    guesser, guess = Visitor(balanced), {"name": name, "password": "guess"}
    assert [guesser.post("/login", data=guess).status_code for _ in range(7)] == [401] * 5 + [429] * 2


def test_guesses_sent_all_at_once_do_not_pass_the_limit(replicas, name):
    calls = [lambda app=app: app.state.site.throttle.count(name, name) for app in replicas * 8]
    assert len(at_once(*calls)) <= 5


def test_a_tokens_calls_add_up_across_replicas_and_start_again_each_minute(replicas, name):
    now = 30
    rates = [TokenRateLimit(app.state.site.memory.clinic, 130, lambda: now) for app in replicas]
    for one in rates * 64:
        one.count(name)
    for _ in range(2):
        rates[0].count(name)
    for one in rates:
        with pytest.raises(Problem, match=r"130 calls a minute\. Try again in 30 seconds"):
            one.count(name)
    rates[1].count(f"{name} another")
    now += 120
    rates[1].count(name)
    kept = replicas[0].state.site.memory.clinic.records(Allowance)
    assert [one.minute for one in kept if one.id.startswith(digest_of(name))] == [2]


def test_of_two_who_take_a_name_at_once_one_gets_it(replicas, name):
    sites = [app.state.site for app in replicas]
    assert len(at_once(*(lambda one=one: one.staff.add(name) for one in sites))) == 1
    accounts = [one.staff.add(f"{name} {number}") for number, one in enumerate(sites)]
    pairs = zip(sites, accounts, strict=True)
    assert (
        len(at_once(*(lambda one=one, by=by: one.add_patient(by, name, **PLAIN) for one, by in pairs))) == 1
    )
    assert len(sites[0].memory.caseloads.teams()[name]) == 1


def test_an_invitation_opened_twice_at_once_works_once(replicas, site, name):
    link = site.staff.invite(site.staff.add(name))
    calls = [lambda app=app: app.state.site.staff.accept(link, name, PASSWORD, "en") for app in replicas]
    assert len(at_once(*calls)) == 1


def test_the_links_that_two_new_replicas_print_make_one_first_account(tmp_path):
    with serving(tmp_path / "clinic.db") as one, serving(tmp_path / "clinic.db") as other:
        staffs = {"Ada": one.state.site.staff, "Eve": other.state.site.staff}
        links = {name: staff.first_invitation() for name, staff in staffs.items()}
        at_once(
            *(lambda name=name: staffs[name].accept(links[name], name, PASSWORD, "en") for name in staffs)
        )
        assert len(staffs["Ada"].accounts()) == 1


@pytest.mark.parametrize("how", ["assignments", "staff/remove"])
def test_a_chat_link_ends_with_its_makers_access_and_the_team_is_told(balanced, site, name, how):
    memory, at = site.memory, f"/patients/{name}"
    leaver, boss = site.staff.add(f"{name} leaver"), site.staff.add(f"{name} boss", administrator=True)
    site.add_patient(leaver, name, **PLAIN)
    memory.caseloads.assign(boss, name)
    stays = Visitor(balanced).as_staff(boss)
    others = [secret_in(stays.send_form(f"{at}/links")), memory.create_link(name)]
    patient = Visitor(balanced).as_patient(
        secret_in(Visitor(balanced).as_staff(leaver).send_form(f"{at}/links"))
    )
    assert f"{leaver.name} · " in stays.open(f"{at}/record").partition("Consent")[0]
    done = stays.send_form(f"/admin/{how}", name=leaver.name, patient=name, assigned="false").json()["done"]
    assert "need a new one: 1" in done
    memory.caseloads.assign(leaver, name)
    refused = patient.get("/chat")
    assert (refused.status_code, "emergency number" in refused.text) == (401, True)
    assert list(map(memory.patient_of_link, others)) == [name, name]
    assert all("Needs a new chat link" in stays.open(path) for path in ("/", f"{at}/record"))
    stays.send_form(f"{at}/links")
    assert "Needs a new chat link" not in stays.open("/")
    memory.caseloads.unassign(leaver, name)


def test_a_link_made_as_its_maker_is_unassigned_never_works(site, name):
    site.memory.patient(name).save()
    token = site.memory.create_link(name)
    with pytest.raises(Problem, match="assigned"):
        site.memory.caseloads.note_link(site.staff.add(name), name, token)
    assert site.memory.patient_of_link(token) is None
