"""How many of the processor's cores the networks take."""

import os

MOST_CORES = 4


def usable_cores() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() and int(asked) else min(MOST_CORES, os.cpu_count() or 1)
