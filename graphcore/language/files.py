"""Finds and reads the models' files: the shipped weights and graphs, and the downloaded models."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file

from graphcore.data.files import DATA, WEIGHTS
from graphcore.errors import ModelError
from graphcore.language.scheme import ENCODER_DEPTH, LOWER_DEPTH, Floats
from graphcore.language.settings import ENCODER, READER

Weights = dict[str, Floats]
"""A network's parameters, by their names in PyTorch."""

PARSER, LOWER_ENCODER, UPPER_ENCODER = "parser", "encoder_lower", "encoder_upper"
GRAPHS = DATA / "graphs"

ENCODER_FILES = ("model.safetensors", "tokenizer.json")
ENCODER_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"


class Published(NamedTuple):
    """A model on the hub that shipped weights were trained with."""

    setting: str
    """The setting that names it, or a folder with a copy."""
    name: str
    revision: str
    files: tuple[str, ...]
    fingerprint: float
    """The sum of one of its tensors. Other models have the same shapes, and would give nonsense."""
    prefix: str = ""
    """Of the names of its transformer's tensors."""
    first_position: int = 0


PUBLISHED_ENCODER = Published("encoder", ENCODER, ENCODER_REVISION, ENCODER_FILES, 303.59)
PUBLISHED_READER = Published(
    "reader", READER, "1427fd652930e4ba29e8149678df786c240d8825", ENCODER_FILES[:1], 132.43, "roberta.", 2
)
"""It has the encoder's sizes and subwords, so it needs no tokenizer of its own."""

_PUBLISHED_NAMES = {
    "merge": "attention.output.dense",
    "first_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "second_norm": "output.LayerNorm",
}
"""The parts of an `EncoderLayer`, and what the published file calls them."""


def weights_file(name: str) -> Path:
    return WEIGHTS / f"{name}.safetensors"


def graph_file(name: str) -> Path:
    return GRAPHS / f"{name}.onnx"


def read_weights(name: str) -> Weights:
    """Read the shipped weights of the parser or a head. They are stored in half precision."""
    try:
        return {key: array.astype(np.float32) for key, array in load_file(weights_file(name)).items()}
    except (OSError, SafetensorError) as error:
        raise ModelError(f"{weights_file(name)} is missing or damaged: install Lifeweave again.") from error


@cache
def parser_digest() -> str:
    """Identify the parser's weights, so that stored parses can be told from another parser's."""
    return digest_of_files(weights_file(PARSER))


def digest_of_files(*files: Path) -> str:
    """Return a short hash of the contents of some shipped files."""
    try:
        return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]
    except OSError as error:
        raise ModelError(f"{error.filename} is missing: install Lifeweave again.") from error


def encoder_folder(given: str, model: Published = PUBLISHED_ENCODER) -> Path:
    """Return the folder that the model's setting names. The default one is downloaded on first use."""
    folder = _download(model) if given == model.name else Path(given).expanduser()
    if not _holds(folder, model):
        raise ModelError(
            f"No {model.setting} at {folder}: name a folder with {' and '.join(model.files)} of {model.name}."
        )
    return folder


def read_encoder(folder: Path, model: Published = PUBLISHED_ENCODER) -> Weights:
    """Read a published model as the weights of an `Encoder`, which leave out the table of subwords."""
    with _published_tensors(folder, model) as published:
        return _with_our_names(lambda name: published(model.prefix + name), model.first_position)


def read_reader(folder: Path) -> Weights:
    """Read the published cross-encoder as the frozen weights of a `Reader`."""
    weights = {f"encoder.{key}": array for key, array in read_encoder(folder, PUBLISHED_READER).items()}
    with _published_tensors(folder, PUBLISHED_READER) as published:
        for ours, theirs in (("pool", "classifier.dense"), ("relevance", "classifier.out_proj")):
            weights |= {f"{ours}.{kind}": published(f"{theirs}.{kind}") for kind in ("weight", "bias")}
    return weights


def read_subword_table(folder: Path, model: Published = PUBLISHED_ENCODER) -> Floats:
    """Read a published model's vector for each subword."""
    with _published_tensors(folder, model) as published:
        return published(f"{model.prefix}embeddings.word_embeddings.weight")


@contextmanager
def _published_tensors(folder: Path, model: Published) -> Iterator[Callable[[str], Floats]]:
    """Open a model's weights, check that they are the right model's, and yield a function to get tensors."""
    try:
        with safe_open(folder / "model.safetensors", "numpy") as file:
            total = file.get_tensor(f"{model.prefix}embeddings.LayerNorm.weight").sum()
            if abs(total - model.fingerprint) > 0.1:
                raise ModelError(f"{folder} holds another model: the shipped weights fit only {model.name}.")
            yield file.get_tensor
    except (OSError, SafetensorError, TypeError) as error:
        raise ModelError(
            f"{folder} does not hold the {model.setting}'s weights: download them again."
        ) from error


def _with_our_names(published: Callable[[str], Floats], first_position: int) -> Weights:
    # Every text is a BERT's first segment, so that segment's vector is added to the positions once.
    first_segment = published("embeddings.token_type_embeddings.weight")[0]
    positions = published("embeddings.position_embeddings.weight")[first_position:]
    weights = {"lower.positions": positions + first_segment}
    for kind in ("weight", "bias"):
        weights[f"lower.norm.{kind}"] = published(f"embeddings.LayerNorm.{kind}")
        for number in range(ENCODER_DEPTH):
            ours = f"lower.layers.{number}" if number < LOWER_DEPTH else f"upper.{number - LOWER_DEPTH}"
            theirs = f"encoder.layer.{number}"
            for part, published_part in _PUBLISHED_NAMES.items():
                weights[f"{ours}.{part}.{kind}"] = published(f"{theirs}.{published_part}.{kind}")
            weights[f"{ours}.attend.{kind}"] = np.concatenate(
                [published(f"{theirs}.attention.self.{role}.{kind}") for role in ("query", "key", "value")]
            )
    return weights


def _holds(folder: Path, model: Published) -> bool:
    return all((folder / name).is_file() for name in model.files)


def _download(model: Published) -> Path:
    """Return the model's folder in the hub's cache. The hub is contacted only if it is not there yet."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Imported here because it is slow to import, and needed on the first run only.
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model.name, model.files[0], revision=model.revision)
    if isinstance(cached, str) and _holds(Path(cached).parent, model):
        return Path(cached).parent
    try:
        return Path(snapshot_download(model.name, revision=model.revision, allow_patterns=list(model.files)))
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise ModelError(
            f"Cannot download {model.name}: go online once, "
            f"or set the {model.setting} to a folder with a copy."
        ) from error
