"""`demo`: an invented patient's sessions, through real Rasa."""

from datetime import datetime, time, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated
from zoneinfo import ZoneInfo

import typer
from msgspec import Struct
from rich.rule import Rule

from graphcore.cli import render
from graphcore.cli.commands.chat import AGENT_NAME, show_said
from graphcore.cli.commands.serve import started
from graphcore.cli.terminal import plain, show
from graphcore.data.files import read_data
from graphcore.errors import ServiceError
from graphcore.memory import Memory
from graphcore.store.private_files import write_private

SESSION_TIME = time(10)
BETWEEN_MESSAGES = timedelta(minutes=1)


class DemoSession(Struct, frozen=True):
    days_ago: int
    messages: list[str]


class Script(Struct, frozen=True):
    patient: str
    language: str
    country: str
    timezone: str
    sessions: list[DemoSession]


def demo(
    book_file: Annotated[
        Path | None,
        typer.Option("--book", dir_okay=False, help="Write the life-story book to this HTML file."),
    ] = None,
) -> None:
    """Play an invented conversation through the agent, and show what it remembers. No store is kept."""
    from graphcore.exporters.book import book
    from graphcore.web.chat_client import ChatClient

    script = read_data("demo", Script)
    zone = ZoneInfo(script.timezone)
    now = datetime.now(zone)
    today = now.date()
    with TemporaryDirectory(prefix="lifeweave-") as folder, Memory.open(Path(folder) / "demo.db") as memory:
        patient = memory.patient(
            script.patient, language=script.language, country=script.country, timezone=script.timezone
        )
        patient.save()
        # The channel takes no time from a client, so it is the server's clock that is set back.
        with (
            started(memory, clock=lambda: now) as service,
            ChatClient(service.rasa.webhook_url, memory.create_link(patient.id)) as client,
        ):
            for number, session in enumerate(script.sessions, 1):
                now = datetime.combine(today - timedelta(days=session.days_ago), SESSION_TIME, zone)
                _heading(f"Session {number}: {now:%A} {now.day} {now:%B %Y}")
                for text in session.messages:
                    now += BETWEEN_MESSAGES
                    show_said(script.patient, text, "bold")
                    answer = client.say(text)
                    show_said(AGENT_NAME, answer.text)
                    if answer.failed:
                        raise ServiceError("The agent could not answer; the line above its reply says why.")
        _heading("Personal graph")
        show(render.relations(patient.relations()))
        _heading("Life-story tree")
        show(render.tree(patient.tree()))
        if book_file:
            write_private(book_file, book(patient).encode(), replace=True)
            show(plain(f"\nWrote the life-story book to {book_file}."))


def _heading(title: str) -> None:
    show(plain(""), Rule(plain(title, "bold"), align="left"))
