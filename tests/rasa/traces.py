"""What a server leaves on the disk and sends over the network."""

import re
import stat

from tests.programs import program

ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\).*?"([^"]+)"')


def files_with(word, *folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in files if word in path.read_bytes().lower()]


def open_to_others(*folders):
    paths = (path for folder in folders for path in folder.rglob("*") if not path.is_symlink())
    return [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077]


def traced(trace):
    """Goes before a command, which stays our child: each address that it or its children try is noted."""
    calls = "trace=connect,sendto,sendmsg,sendmmsg"
    return [
        program("strace"),
        "-D",
        "-f",
        "-qq",
        "--seccomp-bpf",
        "-s",
        "0",
        "-e",
        calls,
        "-A",
        "-o",
        str(trace),
    ]


def addresses_tried(trace):
    """A DNS look-up shows as port 53, and a proxy as a port that is none of ours."""
    return {(host, int(port)) for port, host in ADDRESS.findall(trace.read_text())}
