"""Runs the networks in PyTorch, for CUDA."""

import torch

from graphcore.language.files import PARSER_WEIGHTS, encoder_folder
from graphcore.language.networks import load_encoder, load_parser
from graphcore.language.scheme import Floats, Integers
from graphcore.language.subwords import Splitter


class TorchEngine:
    def __init__(self, encoder: str, device: torch.device) -> None:
        folder = encoder_folder(encoder)
        network, subwords = load_encoder(folder)
        self.splitter = Splitter(folder)
        self._device = device
        self._encoder, self._subwords = network.to(device), subwords.to(device)
        self._parser = load_parser(PARSER_WEIGHTS).to(device)

    @torch.inference_mode()
    def encode(self, ids: Integers) -> Floats:
        layers: Floats = self._encoder(self._subwords[self._batch(ids)])[0].cpu().numpy()
        return layers

    @torch.inference_mode()
    def score(self, layers: Floats, keys: Integers, flags: Floats) -> tuple[Floats, Floats, Floats]:
        scores = self._parser(self._batch(layers), self._batch(keys), self._batch(flags))
        tags, arcs, labels = (score[0].cpu().numpy() for score in scores)
        return tags, arcs, labels

    def _batch(self, array: Floats | Integers) -> torch.Tensor:
        return torch.tensor(array, device=self._device)[None]
