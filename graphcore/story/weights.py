"""The fitted weights of the life story. `training/story.py` makes the file."""

from functools import cache
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor

from graphcore.language.device import choose_device
from graphcore.resources import WEIGHTS
from graphcore.story.numeric.bilayer import Omega
from graphcore.story.numeric.dbn import Rbm

FILE = WEIGHTS / "story.safetensors"


class Weights(NamedTuple):
    centre: Tensor
    """The mean telling's vector."""
    omega_element: Tensor
    omega_event: Tensor
    merge: Tensor
    """From a pair's evidence to the log odds of one event. In every layer the last row is the bias."""
    themes: Tensor
    """From a telling's vector to the themes of a life."""
    theme_of_type: Tensor
    ages: Tensor
    """From a telling's vector to the teller's age."""
    affinity: Tensor
    """The share of each kind of feature in the affinity of two events."""
    rbm_lower: Tensor
    """The pre-trained DBN: each machine's weights, with the biases as a last row and column."""
    rbm_upper: Tensor

    @property
    def device(self) -> torch.device:
        return self.centre.device

    @property
    def omega(self) -> Omega:
        return Omega(self.omega_element, self.omega_event)

    @property
    def dbn(self) -> list[Rbm]:
        return [Rbm(rbm[:-1, :-1], rbm[:-1, -1], rbm[-1, :-1]) for rbm in (self.rbm_lower, self.rbm_upper)]


@cache
def load_weights(device: str) -> Weights:
    chosen = choose_device(device)
    return Weights(**{name: tensor.to(chosen, torch.float32) for name, tensor in load_file(FILE).items()})


def linear(inputs: Tensor, layer: Tensor) -> Tensor:
    return torch.addmm(layer[-1], inputs, layer[:-1])
