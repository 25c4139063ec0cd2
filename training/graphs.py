"""Exports the ONNX graph of every network: `python -m training.graphs`.

A graph holds no weights. It takes them as inputs, under their names in PyTorch, and the package fills them in
on first use. So a graph changes only when its network's code does, and no weight is shipped twice.
"""

import warnings
from typing import NamedTuple

import onnx
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from graphcore.dialogue.forget_requests import FORGET_HEAD, FORGET_LABELS
from graphcore.extract import tagger
from graphcore.extract.event_types import EVENT_HEAD, EVENT_TYPES
from graphcore.language.features import FLAGS, KEYS
from graphcore.language.files import LOWER_ENCODER, PARSER, UPPER_ENCODER, graph_file
from graphcore.language.heads import SPELLING_KEYS
from graphcore.language.networks import AdaptedEncoder, Encoder, ParserNetwork, Reader, SpanHead, Tagger
from graphcore.language.reading import READER_NETWORK
from graphcore.language.scheme import ENCODER_LAYERS
from graphcore.model.vectors import WIDTH
from graphcore.safety import classifier
from training.facts import new_tagger

OPSET = 20
"""The first with a Gelu operator."""
SAMPLE_LENGTH = 7


class Network(NamedTuple):
    module: nn.Module
    inputs: dict[str, Tensor]
    """Sample inputs, by name. Each is a batch of one text, and its second dimension is the text's length."""


def networks(length: int = SAMPLE_LENGTH) -> dict[str, Network]:
    """Build every shipped network, untrained, under the name of its graph. List a new head here."""

    def floats(*shape: int) -> Tensor:
        return torch.randn(1, length, *shape)

    def indices(*shape: int) -> Tensor:
        return torch.randint(3, (1, length, *shape))

    encoder = Encoder()
    words = {"vectors": floats(WIDTH), "keys": indices(SPELLING_KEYS)}
    features = {"keys": indices(KEYS), "flags": floats(FLAGS)}
    return {
        LOWER_ENCODER: Network(encoder.lower, {"subwords": floats(WIDTH)}),
        UPPER_ENCODER: Network(encoder.upper, {"states": floats(WIDTH)}),
        PARSER: Network(ParserNetwork(), {"layers": floats(len(ENCODER_LAYERS), WIDTH), **features}),
        # One output for each event type, and one for the valence.
        EVENT_HEAD: Network(SpanHead(len(EVENT_TYPES) + 1), {**words, "present": indices() >= 0}),
        tagger.FACT_TAGGER: Network(new_tagger(), {"vectors": floats(WIDTH), "keys": indices(tagger.KEYS)}),
        FORGET_HEAD: Network(Tagger(len(FORGET_LABELS)), words),
        classifier.FIRST_STAGE: Network(Tagger(1), words),
        classifier.SECOND_STAGE: Network(
            AdaptedEncoder(Encoder(), classifier.OUTPUTS), {"subwords": floats(WIDTH), "sources": indices()}
        ),
        READER_NETWORK: Network(Reader(), {"subwords": floats(WIDTH), "sources": indices()}),
    }


def export(network: Network) -> onnx.ModelProto:
    """Export a network for texts of any length, with its weights as further inputs."""
    length = torch.export.Dim("length")
    program = torch.onnx.export(
        network.module.eval(),
        tuple(network.inputs.values()),
        input_names=list(network.inputs),
        dynamic_shapes=[{1: length} for _ in network.inputs],
        opset_version=OPSET,
        optimize=False,
        verbose=False,
    )
    assert program is not None
    graph = program.model.graph
    # This comes before optimising, which would otherwise fold the untrained weights into constants.
    for name, _ in network.module.named_parameters():
        weight = graph.initializers.pop(name)
        weight.const_value = None
        graph.inputs.append(weight)
    program.optimize()
    # The metadata holds stack traces, with the paths of the machine that exported the graph.
    ClearMetadataAndDocStringPass()(program.model)
    outputs = [output for node in graph for output in node.outputs]
    for value in (*graph.inputs, *graph.initializers.values(), *outputs):
        value.metadata_props.clear()
    return program.model_proto


def export_graphs() -> None:
    # The exporter warns of its own workings: names of axes, and how PyTorch holds an LSTM's weights.
    with warnings.catch_warnings(action="ignore"):
        for name, network in networks().items():
            onnx.save(export(network), graph_file(name))


if __name__ == "__main__":
    export_graphs()
