"""The threads in which conversations use the store and the models."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

# Rasa gives each patient one at a time, so these many patients can be stuck before another waits.
THREADS = 16
LOOK_UP_SECONDS = 12.0
TURN_SECONDS = 20.0

Result = TypeVar("Result")

_pool = ThreadPoolExecutor(THREADS, "conversation")


async def within(seconds: float, work: Callable[[], Result]) -> Result:
    """Or `TimeoutError`, so that a store that hangs is answered too. Work that has begun goes on."""
    return await asyncio.wait_for(asyncio.wrap_future(_pool.submit(work)), seconds)
