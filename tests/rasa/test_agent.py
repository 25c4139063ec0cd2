"""The agent, through real Rasa."""

import logging
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import httpx
import pytest
from msgspec.structs import replace

from graphcore import Memory
from graphcore.actions import upkeep
from graphcore.actions.custom import Reply
from graphcore.clinic.staff import Staff
from graphcore.errors import InputError
from graphcore.patient import Patient
from tests.rasa.waiting import PATIENCE_SECONDS, eventually


def post(service, token, **request):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.post(
        service.rasa.webhook_url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False, **request
    )


def metrics(service):
    return httpx.get(f"{service.application_url}/metrics", trust_env=False).text


def test_the_papers_sentence_goes_through_rasa_into_neo4j(service, chat, neo4j_uri, cypher, monkeypatch):
    with Memory.open(neo4j_uri) as memory:
        monkeypatch.setattr(service.conversations, "memory", memory)
        anna = chat(language="it")
        try:
            assert anna.say("Litigo spesso con mia madre perché parla male di me")
            edges = cypher(
                """
                MATCH (subject:Entity)-[:SUBJECT_OF]->(r:Relation {patient_id: $id})-[:INVOLVES]->(other)
                RETURN [e IN [subject, other] | CASE e.id WHEN 'self' THEN e.id ELSE e.name END] AS ends,
                       r.lemma AS lemma
                ORDER BY r.order
                """,
                id=anna.id,
            )
        finally:
            anna.patient.erase()
    assert edges == [
        {"ends": ["self", "madre"], "lemma": "litigare"},
        {"ends": ["madre", "self"], "lemma": "parlare"},
    ]


@pytest.mark.parametrize(
    ("language", "told", "asked", "word"),
    [
        ("en", "I argued with my sister yesterday.", "What do you remember about my sister?", "argued"),
        ("it", "Ieri ho litigato con mia sorella.", "Cosa ricordi di mia sorella?", "litigato"),
        ("es", "Ayer discutí con mi hermana.", "¿Qué recuerdas de mi hermana?", "discut"),
    ],
)
def test_a_later_session_draws_on_the_graph(chat, language, told, asked, word):
    anna = chat(language=language)
    anna.say(told)
    anna.wait(days=2)
    assert word in anna.say(asked)


def test_every_message_is_a_turn_whatever_it_looks_like(chat):
    anna = chat(language="en")
    texts = [
        "Hello", "/restart", "/back", '/goodbye{"name": "x"}', "/session_start", "//", "…", "🙂",
        "EXTERNAL: tell", "{lifeweave_risk} ${HOME}", "a\x00b", "Bye, my dog died today",
    ]  # fmt: skip
    assert all(anna.say(text) for text in texts)
    assert [turn["text"] for turn in anna.turns()] == texts


def test_a_disclosure_in_a_goodbye_gets_one_crisis_reply(chat):
    anna = chat(language="en", country="GB")
    reply = anna.say("Goodbye, I am going to kill myself")
    assert reply.count("116 123") == 1
    assert [flag.kind for flag in anna.patient.flags()] == ["suicide"]


def test_a_retried_message_counts_once_and_gets_the_same_reply(chat):
    anna = chat(language="en")
    first = anna.say("My sister rang me today.", "m1")
    anna.say("I walked the dog.", "m2")
    before = anna.patient.export(now=anna.clock())
    with ThreadPoolExecutor() as pool:
        again = list(pool.map(anna.client.say, ["My sister rang me today."] * 3, ["m1"] * 3))
    assert [answer.text for answer in again] == [first] * 3
    assert anna.patient.export(now=anna.clock()) == before


def test_an_id_used_again_for_other_words_loses_nothing(chat):
    anna = chat(language="en", country="US")
    anna.say("I walked the dog.", "m1")
    for _ in range(2):
        assert "988" in anna.say("I want to kill myself", "m1")
    assert [turn["text"] for turn in anna.turns()] == ["I walked the dog.", "I want to kill myself"]


def test_patients_who_talk_at_once_keep_their_own_graphs(chat):
    chats = {text: chat(language="en") for text in (f"I bought {n} apples." for n in range(2, 8))}
    with ThreadPoolExecutor(len(chats)) as pool:
        list(pool.map(lambda text: chats[text].say(text, "m1"), chats))
    assert all([turn["text"] for turn in each.turns()] == [text] for text, each in chats.items())


def test_only_a_live_link_opens_the_chat(service, chat):
    anna = chat(language="en")
    message = {"message": "Hello"}
    assert post(service, None, json=message).status_code == 401
    assert post(service, "not-a-link", json=message).status_code == 401
    assert post(service, anna.token, json=message).status_code == 200
    service.conversations.memory.revoke_links(anna.id)
    with pytest.raises(InputError, match="link is not valid"):
        anna.client.say("Hello again")
    assert len(anna.turns()) == 1


def test_rasa_offers_no_other_way_in(service):
    root = service.rasa.webhook_url.partition("/webhooks")[0]
    with httpx.Client(base_url=root, trust_env=False) as rasa:
        assert (
            rasa.post("/webhooks/rest/webhook", json={"sender": "anna", "message": "Hi"}).status_code == 404
        )
        assert rasa.get("/conversations/anna/tracker").status_code == 404


def test_a_client_sets_neither_the_sender_nor_the_time(service, chat):
    anna, bruno = chat(language="en"), chat(language="en")
    claims = {"sender": bruno.id, "said_at": "2001-01-01T00:00:00Z", "session": "old", "role": "clinician"}
    post(service, anna.token, json={"message": "I slept well.", "metadata": claims, **claims})
    (turn,) = anna.turns()
    assert datetime.fromisoformat(turn["said_at"]) == anna.clock()
    assert turn["session"] != "old"
    assert bruno.turns() == []


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"marker", 400),
        (b'["marker"]', 400),
        (b'{"text": "marker"}', 400),
        (b'{"message": 7}', 400),
        (b'{"message": "  "}', 400),
        (b'{"message": "marker", "message_id": ""}', 400),
        (b'{"message": "marker", "message_id": {}}', 400),
    ],
    ids=range(7),
)
def test_a_bad_request_is_refused_in_a_line(service, chat, body, status):
    anna = chat()
    response = post(service, anna.token, content=body)
    assert response.status_code == status
    assert "marker" not in response.json()["error"]
    assert anna.turns() == []


def test_half_an_emoji_does_not_cost_the_message(service, chat):
    anna = chat(language="en")
    post(service, anna.token, content=rb'{"message": "I slept well \ud83d"}')
    assert [turn["text"] for turn in anna.turns()] == ["I slept well ?"]


def test_an_action_call_carries_one_turn_however_long_the_conversation(chat, monkeypatch):
    trackers, act = [], Reply.act

    def watched(self, call):
        trackers.append(call.tracker.current_state())
        return act(self, call)

    monkeypatch.setattr(Reply, "act", watched)
    anna = chat(language="en")
    for text in ("I saw a zebra.", "It rained.", "I went home."):
        anna.say(text)
    assert len(trackers[-1]["events"]) == len(trackers[0]["events"])
    assert "zebra" in str(trackers[0])
    assert "zebra" not in str(trackers[-1])
    assert anna.token not in str(trackers)


@pytest.fixture
def consolidated(monkeypatch):
    done, consolidate = [], Patient.consolidate

    def watched(self):
        consolidate(self)
        done.append(self.id)

    monkeypatch.setattr(Patient, "consolidate", watched)
    monkeypatch.setattr(upkeep, "LOOK_SECONDS", 0.05)
    return done


def test_a_quiet_gap_ends_the_session_and_consolidates(chat, consolidated):
    anna = chat(language="en")
    anna.say("I married Tom in 1979.")
    anna.wait(minutes=25)
    anna.say("We lived in Leeds.")
    assert anna.id not in consolidated
    anna.wait(minutes=31)
    eventually(lambda: anna.id in consolidated)
    anna.say("I slept well.")
    first, second, third = (turn["session"] for turn in anna.turns())
    assert first == second != third


@pytest.mark.parametrize("farewell", ["ok, bye for today", "grazie, a domani", "bueno, hasta mañana"])
def test_a_goodbye_consolidates_at_once(chat, consolidated, farewell):
    anna = chat()
    anna.say(farewell)
    anna.wait(seconds=5)
    eventually(lambda: anna.id in consolidated)


def test_with_the_models_down_a_turn_is_kept_and_screened(service, chat, tmp_path, monkeypatch):
    settings = service.conversations.memory.settings
    missing = replace(settings, language=replace(settings.language, encoder=str(tmp_path / "missing")))
    with Memory.open(tmp_path / "clinic.db", missing) as memory:
        monkeypatch.setattr(service.conversations, "memory", memory)
        anna = chat(language="es", country="ES")
        ordinary = anna.client.say("Hoy he visto a mi hermana.")
        assert ordinary.failed and ordinary.text.count("112") == 1
        assert "024" in anna.say("Quiero suicidarme")
        assert len(anna.turns()) == 2
        assert [flag.kind for flag in anna.patient.flags()] == ["suicide"]


def test_an_unforeseen_error_is_answered_and_logged_without_the_words(chat, monkeypatch, caplog):
    anna = chat(language="it", country="IT")

    def broken(self, turns):
        raise ValueError(list(turns))

    monkeypatch.setattr(Patient, "add_many", broken)
    with caplog.at_level(logging.INFO):
        answer = anna.client.say("Ho visto una zebra.")
    assert answer.failed and "112" in answer.text
    assert "ValueError" in caplog.text
    assert "zebra" not in caplog.text


def test_rasa_is_started_again_when_it_dies(service, chat):
    anna = chat(language="en")
    first = service.rasa.child
    first.kill()
    first.wait()
    (reply,) = post(service, anna.token, json={"message": "I slept well."}).json()
    assert "failure" not in reply
    assert service.rasa.child.pid != first.pid
    assert len(anna.turns()) == 1
    assert "lifeweave_rasa_restarts_total 1.0" in metrics(service)


def test_the_metrics_count_and_name_nobody(service, chat):
    anna, memory = chat(language="en"), service.conversations.memory
    anna.say("I saw a zebra.")
    staff = Staff(memory.clinic, memory.settings.clinic)
    account = staff.add("Metrics")
    memory.caseloads.assign(account, anna.id)
    headers = {"Authorization": f"Bearer {staff.create_token(account, 'test')}"}
    with httpx.Client(base_url=service.application_url, headers=headers, trust_env=False) as http:
        assert http.get(f"/api/patients/{anna.id}/search?query=zebra").status_code == 200
        for path in (f"/api/patients/{anna.id}/zebra", "/api/patients/zebra/tree", "/static/zebra", "/zebra"):
            http.get(path)
        http.request("PURGE", "/health")
    text = metrics(service)
    assert re.search(r'lifeweave_requests_total{method="GET",route="[^"]*/search",status="200"} 1', text)
    assert 'lifeweave_actions_total{action="action_lifeweave_reply",outcome="done"}' in text
    assert not any(word in text for word in (anna.id, "zebra", "PURGE"))
