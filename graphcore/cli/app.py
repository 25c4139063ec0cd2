"""The `lifeweave` command. To add a subcommand, write a function in cli/commands/ and list it in `COMMANDS`.

Every command module is imported at each start. So they import the servers, the file readers and other slow
libraries only inside the functions that need them.
"""

import atexit
import gc
import io
import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from graphcore.actions.failures import log_failure
from graphcore.cli.commands import (
    add,
    backup,
    book,
    chat,
    demo,
    genogram,
    import_files,
    maintain,
    notes,
    progress,
    read,
    review,
    serve,
    staff,
    stories,
)
from graphcore.cli.terminal import joined, note, plain
from graphcore.errors import LifeweaveError
from graphcore.server.log import start_log
from graphcore.store.private_files import PRIVATE_UMASK, reason

OBJECTS_BETWEEN_COLLECTIONS = 100_000

COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Add": (
        add.add,
        stories.add_story,
        stories.edit_story,
        stories.photos,
        import_files.import_files,
        progress.score,
    ),
    "Read": (
        read.patients,
        read.brief,
        read.face_sheet,
        read.search,
        read.answer,
        read.recent,
        read.graph,
        read.people,
        genogram.genogram,
        progress.progress,
        progress.goals,
        read.tree,
        read.timeline,
        stories.stories,
        read.turns,
        read.export,
    ),
    "Life story": (book.book, book.about_me, book.ask_next),
    "Sessions": (notes.sessions, notes.notes),
    "Review": (
        review.flags,
        review.acknowledge,
        review.review,
        review.correct,
        review.corrections,
        review.undo,
    ),
    "Maintain": (
        maintain.details,
        maintain.consolidate,
        maintain.rebuild,
        maintain.forget,
        maintain.erase,
        maintain.expire,
    ),
    "Store": (backup.backup, backup.restore, backup.migrate, backup.media),
    "Talk": (
        demo.demo,
        serve.serve,
        serve.agent,
        chat.chat,
        chat.link,
        chat.helplines,
        serve.channel,
    ),
    "Staff": (staff.invite, staff.token, staff.mcp),
}
"""The subcommands, by their heading in `--help`. Each is named after its function."""

# A traceback could show patients' words.
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for group, commands in COMMANDS.items():
    for command in commands:
        app.command(command.__name__.removesuffix("_files").replace("_", "-"), rich_help_panel=group)(command)
app.add_typer(notes.commands, name="note", rich_help_panel="Sessions")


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
    """Run a command, and return the exit status: 1 for an error, and 2 for a mistyped command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    if arguments is None:
        arguments = sys.argv[1:]
        tune_garbage_collector()
        start_log()
    # This also makes private the files that libraries and child processes write.
    umask = os.umask(PRIVATE_UMASK)
    try:
        return app(arguments or ["--help"], prog_name="lifeweave", standalone_mode=False) or 0
    except LifeweaveError as error:
        return _fail(str(error), 1)
    except typer.TyperException as error:
        return _fail(f"{_mistake(error)} See --help.", error.exit_code)
    except OSError as error:
        return _fail(f"{error.filename or 'A file'} cannot be used: {reason(error)}.", 1)
    except typer.Abort:
        return _fail("Stopped.", 1)
    except Exception as error:
        log_failure("The command", error)
        return 1
    finally:
        os.umask(umask)


def tune_garbage_collector() -> None:
    """Make Python collect garbage less often.

    Modules and graphs are many long-lived objects, and scanning them again and again would slow every read.
    """
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def _mistake(error: typer.TyperException) -> str:
    """The message for a mistyped command. It leaves out any argument that may be a patient's words."""
    message = error.format_message()
    if message.startswith("Got unexpected extra argument"):
        return "There are too many arguments: put quotes round a text of several words."
    if message.startswith("No such option") and not re.match(r"No such option: --?[a-z-]+( \(|$)", message):
        return "No such option: put -- before a text that starts with a dash."
    return message


def _fail(message: str, status: int) -> int:
    note(joined(plain("Error:", "bold red"), message, by=" "))
    return status
