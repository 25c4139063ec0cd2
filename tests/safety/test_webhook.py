import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from graphcore.errors import InputError
from graphcore.model.truth import Flag
from graphcore.safety.settings import SafetySettings
from graphcore.safety.webhook import announce

FLAG = Flag("flag:t1", "suicide", "t1", "I want to die", datetime(2025, 3, 3, tzinfo=UTC))
BODY = {"patient_id": "anna", "flag_id": "flag:t1", "turn_id": "t1", "past": False}


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if status := self.server.statuses.pop(0):
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def clinic():
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.bodies, server.statuses = [], []
        address = f"http://127.0.0.1:{server.server_port}/flags?key=secret"
        server.settings = SafetySettings(webhook=address, webhook_pauses=(0.0, 0.0))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_nothing_is_sent_by_default():
    assert announce("anna", FLAG, SafetySettings()) is None


def test_ids_alone_are_sent_until_they_are_taken(clinic, caplog):
    clinic.statuses += [None, 204]
    announce("anna", FLAG, clinic.settings).join()
    assert clinic.bodies == [BODY, BODY]
    assert not caplog.text


def test_a_failure_is_logged_without_the_words_or_the_address(clinic, caplog):
    clinic.statuses += [500, 307, None]
    announce("anna", FLAG, clinic.settings).join()
    assert len(clinic.bodies) == 3
    assert "flag:t1" in caplog.text
    assert "secret" not in caplog.text and FLAG.words not in caplog.text


def test_an_address_that_cannot_work_is_refused_at_the_start():
    with pytest.raises(InputError, match="webhook"):
        SafetySettings(webhook="clinic.example/flags")
