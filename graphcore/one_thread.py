"""Keeps numpy's matrix products on the calling thread.

Its BLAS adds in another order on another number of cores, and its idle workers spin for a while after each
product, on the cores that the encoder needs next.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController


class _Limit:
    """It holds for the whole process, so the first caller sets it and the last one gives it back."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._holders = 0
        self._release = ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._release.enter_context(_blas().limit(limits=1))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._release.close()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


one_thread = _Limit().held
"""A context manager, and with its brackets a decorator."""
