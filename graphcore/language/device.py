"""Where the networks run."""

import torch

from graphcore.errors import InputError


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, number = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (name == kind or number.isdecimal())):
        raise InputError(f'Unknown device {name!r}: use "auto", "cpu", "cuda" or "cuda:N".')
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise InputError(f'This machine has no device {name!r}: use "auto" or "cpu".')
    return torch.device(name)
