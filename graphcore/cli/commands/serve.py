"""Commands that run the servers, `serve` and `agent`, and `channel`, which prints Rasa's channel."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from graphcore.cli.options import DEFAULT_STORE, Store
from graphcore.cli.terminal import interruptible, note, plain, show, working
from graphcore.clinic.staff import Staff
from graphcore.errors import InputError, StoreError
from graphcore.memory import Memory
from graphcore.server.log import start_log
from graphcore.server.sockets import LOOPBACK, listen

if TYPE_CHECKING:
    from graphcore.server.service import Service

STORE_RETRY_SECONDS = 2.0
SIGNAL_CHECK_SECONDS = 0.2
"""The system may give a signal to any thread, and Python acts on it only when the main thread next wakes."""

Host = Annotated[str, typer.Option(help="The IPv4 address to listen on; in a container, 0.0.0.0.")]


def _checked_url(given: str | None) -> str | None:
    if given is not None and not given.startswith(("http://", "https://")):
        raise typer.BadParameter("an address starts with http:// or https://.")
    return given


def serve(
    store: Store = DEFAULT_STORE,
    host: Host = LOOPBACK,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The workspace's port; 0 picks a free one.")
    ] = 8000,
    rasa_port: Annotated[int, typer.Option(min=0, max=65535, help="The port of Rasa's chat channel.")] = 5005,
    public_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", envvar="LIFEWEAVE_PUBLIC_URL", help="The https address of a TLS proxy in front."
        ),
    ] = None,
    rasa_url: Annotated[
        str | None,
        typer.Option(metavar="URL", callback=_checked_url, help="Use the `agent` running at this address."),
    ] = None,
    no_agent: Annotated[
        bool, typer.Option("--no-agent", metavar="", help="No chat and no Rasa: imports and stories only.")
    ] = False,
) -> None:
    """Run the workspace and the Rasa agent on this machine, until Ctrl-C."""
    from graphcore.actions.conversations import open_for_serving
    from graphcore.server.discovery import announced
    from graphcore.server.service import running_without_agent
    from graphcore.web.chat_client import webhook_of
    from graphcore.web.site import checked_public_url

    if no_agent and rasa_url:
        raise InputError("Give --no-agent or --rasa-url, not both.")
    start_log()
    public_url = None if public_url is None else checked_public_url(public_url)
    with suppress(KeyboardInterrupt), interruptible(), ExitStack() as stack:
        memory = stack.enter_context(open_for_serving(store))
        if no_agent or rasa_url:
            alone = running_without_agent(
                memory, host=host, port=port, public_url=public_url, rasa_url=rasa_url
            )
            url, channel_url = stack.enter_context(alone), rasa_url and webhook_of(rasa_url)
            with working("Loading the language models"):
                memory.warm_up()
        else:
            both = started(memory, host=host, port=port, rasa_port=rasa_port, public_url=public_url)
            service = stack.enter_context(both)
            url, channel_url = service.application_url, service.rasa.webhook_url
        if channel_url:
            stack.enter_context(announced(store, channel_url))
            show(plain(f"Chat channel: {channel_url}"))
        show(plain(f"Application: {url}"))
        if invitation := _first_invitation(memory):
            # Not through rich, which would break the link at the terminal's edge.
            print(f"Make the first account: {public_url or url}/setup#{invitation}", flush=True)
        note(plain(f"Ready. Open {public_url or url} in a browser."))
        while True:
            time.sleep(SIGNAL_CHECK_SECONDS)
    note("Stopped.")


def agent(
    actions_url: Annotated[
        str,
        typer.Option(
            metavar="URL", callback=_checked_url, help="The address of `serve`, or of its load balancer."
        ),
    ] = f"http://{LOOPBACK}:8000",
    host: Host = LOOPBACK,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port of Rasa's chat channel.")] = 5005,
) -> None:
    """Run the Rasa agent alone, for `serve --rasa-url`. Give both the same LIFEWEAVE_SECRET."""
    from graphcore.actions.access import checked_secret
    from graphcore.server.rasa_setup import ROOT, agent_model, rasa_python, rasa_variables
    from graphcore.web.action_endpoint import PATH

    checked_secret(os.environ.get("LIFEWEAVE_SECRET", ""))
    # A port that is taken is told before anything slow.
    listen(port, "--port", host).close()
    command = [*rasa_python(_report), "-m", "agent", str(agent_model(_report))]
    variables = rasa_variables() | {"LIFEWEAVE_ACTIONS_URL": actions_url.rstrip("/") + PATH}
    os.chdir(ROOT)
    os.execve(command[0], [*command, "--host", host, "--port", str(port)], variables)


def channel(
    tracker_store: Annotated[
        bool,
        typer.Option(
            "--tracker-store", metavar="", help="Print the tracker store that keeps no words instead."
        ),
    ] = False,
) -> None:
    """Print the source of the Rasa channel, to copy into a bot of your own."""
    from graphcore.server.rasa_setup import AGENT

    name = "redacting_tracker_store.py" if tracker_store else "channel.py"
    print((AGENT / name).read_text(encoding="utf-8"), end="")


@contextmanager
def started(
    memory: Memory,
    *,
    host: str = LOOPBACK,
    port: int = 0,
    rasa_port: int = 0,
    clock: Callable[[], datetime] | None = None,
    public_url: str | None = None,
) -> Iterator["Service"]:
    """Start the application and Rasa, showing progress, and yield the running service."""
    from graphcore.actions.conversations import wall_clock
    from graphcore.server.service import running

    start_log()
    with interruptible(), ExitStack() as stack:
        with working("Starting"):
            service = stack.enter_context(
                running(
                    memory,
                    _report,
                    host=host,
                    port=port,
                    rasa_port=rasa_port,
                    clock=clock or wall_clock,
                    public_url=public_url,
                )
            )
        yield service


def _first_invitation(memory: Memory) -> str | None:
    """The secret that makes the first account, or None if there is one. Waits until the store answers."""

    told = ""
    while True:
        try:
            return Staff(memory.clinic, memory.settings.clinic).first_invitation()
        except StoreError as error:
            if str(error) != told:
                note(plain(f"Waiting for the store. {error}"))
            told = str(error)
        time.sleep(STORE_RETRY_SECONDS)


def _report(step: str) -> None:
    note(plain(f"{step}…", "dim"))
