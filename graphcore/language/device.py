"""Where the networks run. PyTorch is imported only if there may be a GPU: it takes two seconds."""

import shutil
from typing import TYPE_CHECKING

from graphcore.errors import InputError

if TYPE_CHECKING:
    import torch


def cuda_device(name: str) -> "torch.device | None":
    """None for the CPU."""
    if name == "cpu" or (name == "auto" and not shutil.which("nvidia-smi")):
        return None
    import torch

    if name == "auto":
        return torch.device("cuda") if torch.cuda.is_available() else None
    kind, _, number = name.partition(":")
    if not (kind == "cuda" and (name == kind or number.isdecimal())):
        raise InputError(f'Unknown device {name!r}: use "auto", "cpu", "cuda" or "cuda:N".')
    if int(number or 0) >= torch.cuda.device_count():
        raise InputError(f'This machine has no device {name!r}: use "auto" or "cpu".')
    return torch.device(name)
