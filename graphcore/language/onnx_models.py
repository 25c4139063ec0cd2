"""Builds the ONNX models in the user's cache, once on each machine, and opens them. It needs no PyTorch.

A shipped graph takes its weights as inputs (see `training/graphs.py`). Building a model turns the weights
into constants, works out whatever depends on constants alone, and quantises the large networks to int8.
"""

import hashlib
import logging
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from graphcore.data.files import cache_folder
from graphcore.errors import ModelError
from graphcore.language.files import (
    LOWER_ENCODER,
    PARSER,
    PUBLISHED_ENCODER,
    PUBLISHED_READER,
    UPPER_ENCODER,
    Published,
    Weights,
    digest_of_files,
    encoder_folder,
    graph_file,
    read_encoder,
    read_reader,
    read_subword_table,
    read_weights,
    weights_file,
)
from graphcore.language.scheme import Floats

# ONNX Runtime sends usage data to its makers unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

# This covers a program that imported it before we did.
onnxruntime.disable_telemetry_events()

LOWER_FILE, UPPER_FILE, SUBWORD_TABLE_FILE = "lower.onnx", "upper.onnx", "subwords.npy"
MODEL_FILE = "model.onnx"
_CPU = ["CPUExecutionProvider"]
_CACHE_FORMAT = 3
"""Raise this when the code below builds different files from the same graph and weights."""


class Session:
    """A model that is loaded and ready to run. Safe to share between threads."""

    def __init__(self, model: Path, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Otherwise the session keeps a memory plan for every length of text that it has ever seen.
        options.enable_mem_pattern = False
        # Workers may spin between operators, but not between runs, when other work needs the cores.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            # On a CPU that fused operator is five times slower than its parts.
            self._session = onnxruntime.InferenceSession(
                model, options, _CPU, disabled_optimizers=["SkipLayerNormFusion"]
            )
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise damaged_cache() from error

    def run(self, **inputs: NDArray[Any]) -> list[Floats]:
        """Run the model on one text. Inputs and outputs have no batch dimension."""
        outputs = self._session.run(None, {name: array[None] for name, array in inputs.items()})
        return [output[0] for output in outputs]


def encoder_model(encoder: str) -> Path:
    """Return the folder with the encoder's two int8 parts, its table of subwords and its tokenizer."""

    def build(folder: Path) -> None:
        print(
            "Lifeweave: preparing the encoder for this machine, once (a first download is 480 MB).",
            file=sys.stderr,
        )
        published = encoder_folder(encoder)
        weights = read_encoder(published)
        shutil.copyfile(published / "tokenizer.json", folder / "tokenizer.json")
        np.save(folder / SUBWORD_TABLE_FILE, read_subword_table(published).astype(np.float16))
        _build_int8(LOWER_ENCODER, _part_of(weights, "lower."), folder / LOWER_FILE)
        _build_int8(UPPER_ENCODER, _part_of(weights, "upper."), folder / UPPER_FILE)

    graphs = digest_of_files(graph_file(LOWER_ENCODER), graph_file(UPPER_ENCODER))
    return _cached(f"encoder-{_published_digest(encoder, PUBLISHED_ENCODER)}-{graphs}", build)


def parser_model() -> Path:
    """Return the file of the parser's int8 model."""
    return _cached_model(PARSER, lambda file: _build_int8(PARSER, read_weights(PARSER), file))


def head_model(name: str) -> Path:
    """Return the file of a `SpanHead`'s or a `Tagger`'s model. These are too small to gain from int8."""
    return _cached_model(name, lambda file: _build(name, read_weights(name), file))


def adapted_model(name: str, encoder: str) -> Path:
    """Return the file of an `AdaptedEncoder`'s int8 model: the encoder with its corrections merged in."""

    def build(file: Path) -> None:
        published = read_encoder(encoder_folder(encoder))
        frozen = {f"encoder.{key}": array for key, array in published.items()}
        _build_int8(name, frozen | read_weights(name), file)

    return _cached_model(name, build)


def reader_model(name: str, reader: str) -> Path:
    """Return the folder with the `Reader`'s int8 model and its table of subwords."""

    def build(folder: Path) -> None:
        print(
            "Lifeweave: preparing the reader for this machine, once (a first download is 470 MB).",
            file=sys.stderr,
        )
        published = encoder_folder(reader, PUBLISHED_READER)
        _build_int8(name, read_reader(published) | read_weights(name), folder / MODEL_FILE)
        table = read_subword_table(published, PUBLISHED_READER)
        np.save(folder / SUBWORD_TABLE_FILE, table.astype(np.float16))

    shipped = digest_of_files(graph_file(name), weights_file(name))
    return _cached(f"{name}-{_published_digest(reader, PUBLISHED_READER)}-{shipped}", build)


def damaged_cache() -> ModelError:
    return ModelError(f"The cached models are damaged: delete {_models_folder()} and try again.")


def _models_folder() -> Path:
    return cache_folder() / "models"


def _cached_model(name: str, build: Callable[[Path], None]) -> Path:
    """Return the file of a model with shipped weights. It is built again when they or the graph change."""
    digest = digest_of_files(graph_file(name), weights_file(name))
    return _cached(f"{name}-{digest}", lambda folder: build(folder / MODEL_FILE)) / MODEL_FILE


def _cached(name: str, build: Callable[[Path], None]) -> Path:
    """Return the cache's folder of this name. If it is not there yet, one process fills it with `build`."""
    folder = _models_folder() / f"{name}-{_CACHE_FORMAT}"
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                # Only the lock's holder writes here, so whatever a killed process left is overwritten.
                unfinished = folder.with_suffix(".unfinished")
                unfinished.mkdir(exist_ok=True)
                build(unfinished)
                unfinished.rename(folder)
    except OSError as error:
        raise ModelError(
            f"Cannot write to {folder.parent} ({error.strerror}): set LIFEWEAVE_CACHE."
        ) from error
    return folder


def _published_digest(given: str, model: Published) -> str:
    """Identify a published model without reading it: by revision, or by a folder's file and date."""
    source = model.revision
    if given != model.name:
        weights = encoder_folder(given, model).resolve() / "model.safetensors"
        source = f"{weights} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
    return hashlib.sha256(source.encode()).hexdigest()[:12]


def _part_of(weights: Weights, prefix: str) -> Weights:
    return {key.removeprefix(prefix): array for key, array in weights.items() if key.startswith(prefix)}


def _build(name: str, weights: Weights, file: Path) -> None:
    """Write the shipped graph of this name to `file`, with its weights as constants."""
    # `onnx` and the quantiser are slow to import, and needed on the first run only.
    import onnx

    model = onnx.load(graph_file(name))
    inputs = {value.name: value for value in model.graph.input}
    shapes = {
        key: tuple(size.dim_value for size in value.type.tensor_type.shape.dim)
        for key, value in inputs.items()
    }
    for key, array in weights.items():
        if shapes.get(key) != array.shape:
            raise ModelError(
                f"The weights of {name!r} do not fit its graph: install Lifeweave again or, "
                "if you changed the network, run python -m training.graphs."
            )
        model.graph.input.remove(inputs[key])
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, key))
    # Without this mark, the quantiser logs a warning that the next step has not been done.
    onnx.helper.set_model_props(model, {"onnx.quant.pre_process": "onnxruntime.quant"})
    # Opening a session folds the constants: it transposes matrices, orders the gates of recurrent layers and
    # merges low-rank corrections. The quantiser needs that, and needs each MatMul to stay apart from its Add.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(file)
    options.intra_op_num_threads = 1
    onnxruntime.InferenceSession(
        model.SerializeToString(), options, _CPU, disabled_optimizers=["MatMulAddFusion"]
    )


def _build_int8(name: str, weights: Weights, file: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    _build(name, weights, file)
    # The quantiser calls `logging.info`, which would configure a root logger that has no handler.
    quiet = logging.NullHandler()
    logging.root.addHandler(quiet)
    try:
        # `reduce_range` gives seven-bit weights, which cannot overflow on processors without VNNI.
        quantize_dynamic(file, file, ["MatMul", "LSTM"], per_channel=True, reduce_range=True)
    finally:
        logging.root.removeHandler(quiet)
