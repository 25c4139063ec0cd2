"""Timing calls. It needs only the standard library, so a peer's environment can use it too."""

from collections.abc import Callable, Iterable
from statistics import median
from time import perf_counter
from typing import Any


def seconds_each(call: Callable[[Any], object], arguments: Iterable[Any]) -> list[float]:
    times = []
    for argument in arguments:
        start = perf_counter()
        call(argument)
        times.append(perf_counter() - start)
    return times


def milliseconds(call: Callable[[Any], object], arguments: Iterable[Any]) -> float:
    """The median."""
    return 1000 * median(seconds_each(call, arguments))


def seconds(work: Callable[[], object]) -> float:
    return seconds_each(lambda call: call(), [work])[0]
