"""What lies in a folder, and processes that die."""

import signal
import stat
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
DIE = "import os, signal\ndef die(*_, **__): os.kill(os.getpid(), signal.SIGKILL)\n"


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def on_disk(folder):
    """Read by another process, as closing a file here would drop this one's locks on it."""
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return subprocess.run(["cat", *paths], stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout


def open_to_others(folder):
    return [path.name for path in folder.rglob("*") if stat.S_IMODE(path.stat().st_mode) & 0o077]


def run_until_killed(script, by=signal.SIGKILL):
    """The script calls `die`, or has it called."""
    ended = subprocess.run(
        [sys.executable, "-B", "-c", DIE + script], cwd=ROOT, capture_output=True, text=True
    )
    assert ended.returncode == -by, ended.stderr
