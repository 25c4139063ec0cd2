"""`serve` and `channel`. The servers are imported only when they run, to keep other commands quick."""

import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from graphcore.cli.options import DEFAULT_STORE, Store, opened
from graphcore.cli.terminal import interruptible, note, plain, show, working
from graphcore.memory import Memory
from graphcore.serving.project import AGENT

if TYPE_CHECKING:
    from graphcore.serving.service import Service


def serve(
    store: Store = DEFAULT_STORE,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The application's; 0 is any free one.")] = 8000,
    rasa_port: Annotated[int, typer.Option(min=0, max=65535, help="The chat channel's.")] = 5005,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The https address of a TLS proxy in front of it.")
    ] = None,
    no_agent: Annotated[
        bool, typer.Option("--no-agent", metavar="", help="No chat and no Rasa: imports and stories only.")
    ] = False,
) -> None:
    """Run the workspace and the Rasa agent on this machine, until Ctrl-C."""
    from graphcore.clinic.staff import Staff
    from graphcore.serving.discovery import announced
    from graphcore.serving.service import running_without_agent
    from graphcore.web.site import checked_public_url

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    public_url = None if public_url is None else checked_public_url(public_url)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        memory = stack.enter_context(opened(store, create=True))
        if no_agent:
            stack.enter_context(interruptible())
            url = stack.enter_context(running_without_agent(memory, port=port, public_url=public_url))
            with working("Loading the language models"):
                memory.warm_up()
        else:
            service = stack.enter_context(
                started(memory, port=port, rasa_port=rasa_port, public_url=public_url)
            )
            stack.enter_context(announced(store, service.rasa.webhook_url))
            url = service.application_url
            show(plain(f"Chat channel: {service.rasa.webhook_url}"))
        show(plain(f"Application: {url}"))
        if invitation := Staff(memory.clinic, memory.settings.clinic).first_invitation():
            # Not through rich, which would break the link at the terminal's edge.
            print(f"Make the first account: {public_url or url}/setup#{invitation}", flush=True)
        note(plain(f"Ready. Open {public_url or url} in a browser."))
        while True:
            signal.pause()
    note("Stopped.")


def channel() -> None:
    """Print the source of the Rasa channel, to copy into a bot of your own."""
    print((AGENT / "channel.py").read_text(encoding="utf-8"), end="")


@contextmanager
def started(
    memory: Memory,
    *,
    port: int = 0,
    rasa_port: int = 0,
    clock: Callable[[], datetime] | None = None,
    public_url: str | None = None,
) -> Iterator["Service"]:
    """The running service, with progress shown."""
    from graphcore.actions.conversations import wall_clock
    from graphcore.serving.service import running

    with interruptible(), ExitStack() as stack:
        with working("Starting"):
            service = stack.enter_context(
                running(
                    memory,
                    _report,
                    port=port,
                    rasa_port=rasa_port,
                    clock=clock or wall_clock,
                    public_url=public_url,
                )
            )
        yield service


def _report(step: str) -> None:
    note(plain(f"{step}…", "dim"))
