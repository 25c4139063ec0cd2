"""The fitted weights of the life story. `training/story.py` makes the file."""

from functools import cache
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from graphcore.data.files import WEIGHTS
from graphcore.errors import as_model_error
from graphcore.story.numeric.arrays import Array
from graphcore.story.numeric.bilayer import Omega

FILE = WEIGHTS / "story.safetensors"


class Weights(NamedTuple):
    centre: Array
    """The mean telling's vector."""
    omega_element: Array
    omega_event: Array
    merge: Array
    """From a pair's evidence to the log odds of one event. In every layer the last row is the bias."""
    heads: Array
    """From a telling's vector and type to the scores of `heads.py`."""
    head_terms: Array
    """What each hashed term adds to those scores."""
    kindred_themes: Array
    """Themes x themes. It brings together those that share a topic, such as love and family."""
    affinity: Array
    """The share of each kind of feature in the affinity of two events."""
    rbm_lower: Array
    """The pre-trained DBN: each machine's weights, with the biases as a last row and column."""
    rbm_upper: Array
    gat_weight: Array
    """With `gat_attention`, the GAT's pre-trained first layer."""
    gat_attention: Array

    @property
    def omega(self) -> Omega:
        return Omega(self.omega_element, self.omega_event)


@cache
@as_model_error("Loading the life story's weights")
def load_weights() -> Weights:
    return Weights(**{name: array.astype(np.float32) for name, array in load_file(FILE).items()})
