"""Exports the networks to ONNX, with int8 weights."""

import logging
import shutil
import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import quantize_dynamic

from graphcore.language.clues import FLAGS, KEYS
from graphcore.language.files import PARSER_WEIGHTS, encoder_folder
from graphcore.language.networks import load_encoder, load_parser
from graphcore.language.scheme import ENCODER_LAYERS
from graphcore.model.vectors import WIDTH

_SAMPLE_LENGTH = 7


def export_encoder(encoder: str, into: Path) -> None:
    print(
        "Lifeweave: preparing the encoder for this machine, once (a first download is 480 MB).",
        file=sys.stderr,
    )
    folder = encoder_folder(encoder)
    network, subwords = load_encoder(folder)
    shutil.copyfile(folder / "tokenizer.json", into / "tokenizer.json")
    np.save(into / "subwords.npy", subwords.half().numpy())
    _export(network, {"subwords": torch.zeros(1, _SAMPLE_LENGTH, WIDTH)}, into)


def export_parser(into: Path) -> None:
    print("Lifeweave: preparing the parser for this machine, once.", file=sys.stderr)
    sample = {
        "layers": torch.zeros(1, _SAMPLE_LENGTH, len(ENCODER_LAYERS), WIDTH),
        "keys": torch.zeros(1, _SAMPLE_LENGTH, KEYS, dtype=torch.int64),
        "flags": torch.zeros(1, _SAMPLE_LENGTH, FLAGS),
    }
    _export(load_parser(PARSER_WEIGHTS), sample, into)


def _export(network: torch.nn.Module, sample: dict[str, torch.Tensor], into: Path) -> None:
    exact = into / "float.onnx"
    # The quantiser logs through `logging.warning`, which would configure the user's root logger.
    quiet = logging.NullHandler()
    logging.root.addHandler(quiet)
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                network,
                tuple(sample.values()),
                exact,
                input_names=list(sample),
                dynamic_axes={name: {1: "length"} for name in sample},
                opset_version=17,
                dynamo=False,
            )
            # Seven-bit weights cannot saturate on processors without VNNI.
            quantize_dynamic(
                exact, into / "network.onnx", ["MatMul", "LSTM"], per_channel=True, reduce_range=True
            )
    finally:
        logging.root.removeHandler(quiet)
    exact.unlink()
