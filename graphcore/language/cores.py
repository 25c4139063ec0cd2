"""How many of the processor's cores the networks take, and how many texts are spread over them."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

MOST_CORES = 4
QUEUED = 32

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    # More spinning workers than the cores that a container or `taskset` allows would be far slower than one.
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(MOST_CORES, allowed)


def spread(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on threads. Unlike an executor's, it reads only a little ahead, so progress can be shown."""
    items, cores = iter(items), usable_cores()
    first = list(islice(items, 2))
    if len(first) < 2 or cores == 1:
        yield from map(work, chain(first, items))
        return
    queued: deque[Future[Result]] = deque()
    # One more than there are cores, as one thread is often waiting for the interpreter.
    with ThreadPoolExecutor(cores + 1) as threads:
        for item in chain(first, items):
            queued.append(threads.submit(work, item))
            if len(queued) > QUEUED:
                yield queued.popleft().result()
        yield from (result.result() for result in queued)
