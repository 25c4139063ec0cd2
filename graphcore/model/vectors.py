"""Encoder vectors as they are stored: rows of float16."""

import numpy as np
from numpy.typing import NDArray

WIDTH = 384

Vectors = NDArray[np.float32]


def pack(vectors: Vectors) -> bytes:
    return vectors.astype("<f2").tobytes()


def unpack(packed: bytes) -> Vectors:
    """Always two-dimensional: one row a vector."""
    return np.frombuffer(packed, dtype="<f2").reshape(-1, WIDTH).astype(np.float32)
