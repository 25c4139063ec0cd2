"""The application and Rasa, started and stopped as one."""

import os
import re
import secrets
import socket
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from threading import Thread

import uvicorn
from fastapi import FastAPI

from graphcore.actions.access import Access
from graphcore.actions.conversations import Conversations, wall_clock
from graphcore.actions.quiet import Clock
from graphcore.errors import InputError
from graphcore.memory import Memory
from graphcore.serving.rasa_process import RasaProcess
from graphcore.serving.setup import Report, agent_model, rasa_python, rasa_variables
from graphcore.serving.sockets import listen, url_of
from graphcore.web import action_endpoint
from graphcore.web.app import create_app

# It must pass unchanged through a YAML file and a header.
SECRET = re.compile(r"[\w+/=.-]{16,}", re.ASCII)
STOP_SECONDS = 5


@dataclass(frozen=True)
class Service:
    application_url: str
    rasa: RasaProcess
    conversations: Conversations


@contextmanager
def running(
    memory: Memory,
    report: Report,
    *,
    port: int = 0,
    rasa_port: int = 0,
    clock: Clock = wall_clock,
    public_url: str | None = None,
) -> Iterator[Service]:
    """Both on loopback, and ready for a turn. Every turn is dated by `clock`, never by its sender."""
    access = Access(_secret())
    with ExitStack() as stack:
        listener = stack.enter_context(listen(port, "--port"))
        rasa_listener = stack.enter_context(listen(rasa_port, "--rasa-port"))
        python, model = rasa_python(report), agent_model(report)
        variables = rasa_variables() | {
            "LIFEWEAVE_SECRET": access.secret,
            "LIFEWEAVE_ACTIONS_URL": url_of(listener) + action_endpoint.PATH,
        }
        conversations = Conversations(memory, access, clock)
        stack.callback(conversations.close)
        # Rasa stops first, so that the turns that it holds can still be answered.
        application = stack.enter_context(ExitStack())
        rasa = RasaProcess(python, model, rasa_listener, variables)
        stack.callback(rasa.stop)
        report("Loading the language models")
        memory.warm_up()
        app = create_app(conversations, rasa.is_ready, chat_url=rasa.webhook_url, public_url=public_url)
        application.enter_context(_serving(app, listener))
        report("Starting Rasa")
        rasa.wait_until_ready()
        yield Service(url_of(listener), rasa, conversations)


@contextmanager
def running_without_agent(memory: Memory, *, port: int = 0, public_url: str | None = None) -> Iterator[str]:
    """The application alone, and its address. With no secret, it answers no action call."""
    with (
        listen(port, "--port") as listener,
        closing(Conversations(memory, Access())) as conversations,
        _serving(create_app(conversations, public_url=public_url), listener),
    ):
        yield url_of(listener)


def _secret() -> str:
    """New at each start, unless the operator shares one with a bot of their own."""
    secret = os.environ.get("LIFEWEAVE_SECRET") or secrets.token_hex(32)
    if not SECRET.fullmatch(secret):
        raise InputError("LIFEWEAVE_SECRET needs 16 or more characters: letters, digits and -_+/=.")
    return secret


@contextmanager
def _serving(app: FastAPI, listener: socket.socket) -> Iterator[None]:
    config = uvicorn.Config(
        app, log_config=None, log_level="warning", access_log=False, timeout_graceful_shutdown=STOP_SECONDS
    )
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=([listener.dup()],), name="application", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
