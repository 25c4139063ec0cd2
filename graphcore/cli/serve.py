"""`serve` and `channel`. The servers are imported only when they run, to keep other commands quick."""

import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from graphcore.cli.options import DEFAULT_STORE, Store, opened
from graphcore.cli.terminal import note, plain, show, working
from graphcore.memory import Memory
from graphcore.serving.project import AGENT

if TYPE_CHECKING:
    from graphcore.serving.service import Service


def serve(
    store: Store = DEFAULT_STORE,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The application's; 0 is any free one.")] = 8000,
    rasa_port: Annotated[int, typer.Option(min=0, max=65535, help="The chat channel's.")] = 5005,
) -> None:
    """Run the Rasa agent and the application on this machine, until Ctrl-C."""
    from graphcore.serving.discovery import announced

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with (
        suppress(KeyboardInterrupt),
        opened(store, create=True) as memory,
        started(memory, port=port, rasa_port=rasa_port) as service,
        announced(store, service.rasa.webhook_url),
    ):
        show(
            plain(f"Application: {service.application_url}"),
            plain(f"Chat channel: {service.rasa.webhook_url}"),
        )
        note("Ready. Talk with `lifeweave chat PATIENT`, or make a token with `lifeweave link PATIENT`.")
        while True:
            signal.pause()
    note("Stopped.")


def channel() -> None:
    """Print the source of the Rasa channel, to copy into a bot of your own."""
    print((AGENT / "channel.py").read_text(encoding="utf-8"), end="")


@contextmanager
def started(
    memory: Memory, *, port: int = 0, rasa_port: int = 0, clock: Callable[[], datetime] | None = None
) -> Iterator["Service"]:
    """The running service, with progress shown. Being told to end, or losing the terminal, acts as Ctrl-C."""
    from graphcore.actions.conversations import wall_clock
    from graphcore.serving.service import running

    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # `nohup` asks for a hang-up to be ignored.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        with working("Starting"):
            service = stack.enter_context(
                running(memory, _report, port=port, rasa_port=rasa_port, clock=clock or wall_clock)
            )
        yield service


def _report(step: str) -> None:
    note(plain(f"{step}…", "dim"))
