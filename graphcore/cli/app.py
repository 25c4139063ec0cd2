"""The `lifeweave` command."""

import io
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from graphcore.cli import adding, changing, chat, demo, reading, serve, staff
from graphcore.cli.terminal import joined, note, plain
from graphcore.errors import LifeweaveError

COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Add": (adding.add, adding.import_files),
    "Read": (
        reading.patients,
        reading.brief,
        reading.search,
        reading.recent,
        reading.graph,
        reading.people,
        reading.tree,
        reading.timeline,
        reading.turns,
        reading.export,
    ),
    "Review": (
        reading.flags,
        changing.acknowledge,
        reading.review,
        changing.correct,
        reading.corrections,
        changing.undo,
    ),
    "Maintain": (changing.consolidate, changing.rebuild, changing.forget, changing.erase),
    "Talk": (demo.demo, serve.serve, chat.chat, changing.link, serve.channel),
    "Staff": (staff.invite, staff.token, staff.mcp),
}

# A pretty traceback would show local variables, and so patients' words.
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for group, commands in COMMANDS.items():
    for command in commands:
        app.command(command.__name__.removesuffix("_files"), rich_help_panel=group)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"lifeweave {version('lifeweave')}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["--help", "-h"]})
def lifeweave(
    version: Annotated[
        bool,
        typer.Option(
            "--version", metavar="", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Lifeweave remembers a person's life from what they say."""


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status: 1 for an error, 2 for a command that is mistyped."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return app(arguments or ["--help"], prog_name="lifeweave", standalone_mode=False) or 0
    except LifeweaveError as error:
        return _fail(str(error), 1)
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} See --help.", error.exit_code)
    except OSError as error:
        return _fail(f"{error}.", 1)
    except typer.Abort:
        return _fail("Stopped.", 1)


def _fail(message: str, status: int) -> int:
    note(joined(plain("Error:", "bold red"), message, by=" "))
    return status
