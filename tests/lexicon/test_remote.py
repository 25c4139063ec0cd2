"""Against a local server that answers in the shapes of ConceptNet's and BabelNet's API guides."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

import pytest

from graphcore.extract.lexicon.remote import remote_concept
from graphcore.extract.lexicon.settings import LexiconSettings

SYNONYMS = {"buga": ["car", "automobile", "wheels"], "cacharro": ["car", "pot"]}


def node(language, word, part="n"):
    term = f"/c/{language}/{word}"
    return {"@id": f"{term}/{part}", "label": word, "language": language, "term": term, "sense_label": part}


def conceptnet(query):
    word = query["node"].rpartition("/")[2]
    relation = {"@id": "/r/Synonym", "label": "Synonym"}
    edges = [
        {"start": node("es", word), "end": node("en", synonym), "rel": relation, "weight": 1.0}
        for synonym in SYNONYMS.get(word, [])
    ]
    verbs = [
        {"start": node("es", word, "v"), "end": node("en", synonym, "v"), "rel": relation, "weight": 2.0}
        for synonym in ("drink", "dance", "fish")
    ]
    edges += verbs if word in SYNONYMS else []
    return {"@context": [], "@id": "/query", "edges": edges}


def babelnet(query):
    if query["key"] != "our-key":
        return {"message": "Your key is not valid or the daily requests limit has been reached."}
    senses = [
        (query["lemma"], "ES"),
        *((f"{one.title()}_(thing)", "EN") for one in SYNONYMS.get(query["lemma"], [])),
    ]
    return [
        {"type": "BabelSense", "properties": {"fullLemma": lemma, "language": language, "pos": "NOUN"}}
        for lemma, language in senses
    ]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        self.server.asked.append(query)
        if self.server.fault == "silence":
            self.server.closing.wait()
            return
        answer = {"query": conceptnet, "getSenses": babelnet}[address.path.rpartition("/")[2]](query)
        self.send_response(429 if self.server.fault == "limit" else 200)
        self.end_headers()
        self.wfile.write(b"<html>" if self.server.fault == "html" else json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("BABELNET_KEY", "our-key")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.fault, server.closing = [], None, threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def using(server, *sources, **changes):
    url = f"http://127.0.0.1:{server.server_port}/{uuid4().hex}"
    return LexiconSettings(sources, conceptnet_url=url, babelnet_url=url, **changes)


@pytest.mark.parametrize("source", ["conceptnet", "babelnet"])
def test_synonyms_give_the_shipped_concept_and_are_asked_for_once(server, source):
    settings = using(server, source)
    for _ in range(2):
        assert remote_concept("buga", "es", settings) == "car"
        assert remote_concept("cacharro", "es", settings) is None
        assert remote_concept("zzz", "es", settings) is None
    assert len(server.asked) == 3


def test_nothing_is_sent_by_default(server):
    assert remote_concept("buga", "es", using(server)) is None
    assert server.asked == []


@pytest.mark.parametrize("word", ["Zubizarreta", "carmen", "bilbao", "mi buga", "b52", ""])
def test_names_and_phrases_are_never_sent(server, word):
    assert remote_concept(word, "es", using(server, "conceptnet", "babelnet")) is None
    assert server.asked == []


@pytest.mark.parametrize("fault", ["silence", "limit", "html"])
def test_a_failing_source_is_left_alone_and_the_word_is_not_logged(server, fault, caplog):
    server.fault = fault
    settings = using(server, "babelnet", timeout_seconds=0.3)
    assert [remote_concept(word, "es", settings) for word in ("buga", "cacharro")] == [None, None]
    assert len(server.asked) <= 1
    assert "babelnet is left out" in caplog.text
    assert "buga" not in caplog.text and "our-key" not in caplog.text


def test_a_failure_is_not_cached(server):
    server.fault = "limit"
    settings = using(server, "conceptnet", retry_after_seconds=0)
    assert remote_concept("buga", "es", settings) is None
    server.fault = None
    assert remote_concept("buga", "es", settings) == "car"


@pytest.mark.parametrize("key", ["", "wrong"])
def test_without_a_good_key_the_next_source_answers(server, monkeypatch, key):
    monkeypatch.setenv("BABELNET_KEY", key)
    assert remote_concept("buga", "es", using(server, "babelnet", "conceptnet")) == "car"
