"""Runs the networks on the CPU, from int8 copies in the user's cache."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from filelock import FileLock

from graphcore.errors import ModelError
from graphcore.language.files import encoder_folder, parser_digest
from graphcore.language.scheme import Floats, Integers
from graphcore.language.settings import ENCODER
from graphcore.language.subwords import Splitter
from graphcore.resources import cache_folder

# ONNX Runtime reports to its makers unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

# Raise it when the exported files change for the same weights.
_EXPORT_FORMAT = 1
_MOST_THREADS = 4


class OnnxEngine:
    def __init__(self, encoder: str) -> None:
        folder = _exported(f"encoder-{_source_name(encoder)}", lambda into: _export_encoder(encoder, into))
        parser = _exported(f"parser-{parser_digest()}", _export_parser)
        try:
            self.splitter = Splitter(folder)
            self._subwords = np.load(folder / "subwords.npy", mmap_mode="r")
            self._encoder = _session(folder, _threads())
            self._parser = _session(parser, 1)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise ModelError(
                f"The exported models are damaged: delete {folder.parent} and try again."
            ) from error

    def encode(self, ids: Integers) -> Floats:
        layers: Floats = self._encoder.run(None, {"subwords": self._subwords[ids][None].astype(np.float32)})[
            0
        ][0]
        return layers

    def score(self, layers: Floats, keys: Integers, flags: Floats) -> tuple[Floats, Floats, Floats]:
        inputs = {"layers": layers[None], "keys": keys[None], "flags": flags[None]}
        tags, arcs, labels = self._parser.run(None, inputs)
        return tags[0], arcs[0], labels[0]


def _source_name(encoder: str) -> str:
    """A folder is checked each time, and exported again when its weights change."""
    if encoder != ENCODER:
        weights = encoder_folder(encoder).resolve() / "model.safetensors"
        encoder = f"{weights} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
    return hashlib.sha256(encoder.encode()).hexdigest()[:12]


def _exported(name: str, export: Callable[[Path], None]) -> Path:
    folder = cache_folder() / "models" / f"{name}-{_EXPORT_FORMAT}"
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                # Only the lock's holder writes here, so whatever a killed export left is overwritten.
                unfinished = folder.with_suffix(".unfinished")
                unfinished.mkdir(exist_ok=True)
                export(unfinished)
                unfinished.rename(folder)
    except OSError as error:
        raise ModelError(
            f"Cannot write to {folder.parent} ({error.strerror}): set LIFEWEAVE_CACHE."
        ) from error
    return folder


def _export_encoder(encoder: str, into: Path) -> None:
    from graphcore.language.export import export_encoder

    export_encoder(encoder, into)


def _export_parser(into: Path) -> None:
    from graphcore.language.export import export_parser

    export_parser(into)


def _threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() and int(asked) else min(_MOST_THREADS, os.cpu_count() or 1)


def _session(folder: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Workers spin between operators, but not between runs, when torch needs the cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(folder / "network.onnx", options, providers=["CPUExecutionProvider"])
