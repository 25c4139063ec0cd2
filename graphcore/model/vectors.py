"""Encoder vectors as they are stored: rows of float16."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

WIDTH = 384

Vectors = NDArray[np.float32]


def pack(vectors: Vectors) -> bytes:
    return vectors.astype("<f2").tobytes()


def unpack(packed: bytes) -> Vectors:
    """Always two-dimensional: one row a vector."""
    return _floats().take(np.frombuffer(packed, dtype="<u2"), mode="wrap").reshape(-1, WIDTH)


@cache
def _floats() -> Vectors:
    """Every float16, by its bits: looking one up takes half the time of numpy's conversion."""
    with np.errstate(invalid="ignore"):
        return np.arange(2**16, dtype="<u2").view("<f2").astype(np.float32)
