"""`python -m agent MODEL DESCRIPTOR`: serve the agent on a listening socket that the parent passes on.

Unlike `rasa run`, this refuses to start half-made, logs none of a patient's words, and ends with its parent.
"""

import logging
import os
import socket
import sys
import threading
from asyncio import AbstractEventLoop
from functools import partial
from pathlib import Path
from typing import Any

import structlog
from jsonschema.validators import validator_for
from rasa.core import run
from rasa.core.actions.action import RemoteAction
from rasa.core.utils import AvailableEndpoints
from sanic import Sanic

from agent.tracker_store import ForgetfulTrackerStore

PROJECT = Path(__file__).parent
MAX_REQUEST_BYTES = 1_000_000


class WordlessFormatter(logging.Formatter):
    """Says where Rasa complained and of what kind of error: its messages can quote the patient."""

    def format(self, record: logging.LogRecord) -> str:
        if record.name.startswith("agent."):
            return record.getMessage()
        error = f" ({record.exc_info[0].__name__})" if record.exc_info and record.exc_info[0] else ""
        return f"{record.levelname} in {record.name}.{record.funcName}{error}"


def end_with_parent() -> None:
    """Standard input closes when the parent ends, even by SIGKILL."""
    sys.stdin.read()
    os._exit(0)


def compile_result_check() -> None:
    """Rasa checks its own schema anew for each action's result, which costs as much as reading the turn."""
    schema = RemoteAction.action_response_format_spec()
    RemoteAction._validate_action_result = staticmethod(validator_for(schema)(schema).validate)


async def check_then_hush(app: "Sanic[Any, Any]", _: AbstractEventLoop) -> None:
    """Rasa only warns, and goes on, when the model or the tracker store fails to load."""
    agent = app.ctx.agent
    if not agent.is_ready():
        sys.exit("The Rasa model cannot be loaded.")
    if not isinstance(agent.tracker_store._tracker_store, ForgetfulTrackerStore):
        sys.exit("Rasa did not load the tracker store, and would keep the patients' words.")
    logging.captureWarnings(True)
    for handler in logging.getLogger().handlers:
        handler.setFormatter(WordlessFormatter())


def main(model: str, descriptor: str) -> None:
    threading.Thread(target=end_with_parent, daemon=True).start()
    logging.basicConfig(level=logging.WARNING, format="%(message)s", force=True)
    structlog.configure(
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING),
    )
    compile_result_check()
    endpoints = AvailableEndpoints.read_endpoints(str(PROJECT / "endpoints.yml"))
    channels = run.create_http_input_channels(None, str(PROJECT / "credentials.yml"))
    app = run.configure_app(channels, enable_api=False, endpoints=endpoints)
    app.config.REQUEST_MAX_SIZE = MAX_REQUEST_BYTES
    app.register_listener(partial(run.load_agent_on_start, model, endpoints, None), "before_server_start")
    app.register_listener(check_then_hush, "before_server_start")
    app.run(sock=socket.socket(fileno=int(descriptor)), access_log=False, motd=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
