"""The two networks, in PyTorch. Neither takes padding: a batch holds texts of one length."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from graphcore.errors import ModelError
from graphcore.language.clues import BUCKETS, FLAGS, KEYS
from graphcore.language.scheme import ENCODER_LAYERS, LABELS, TAGS
from graphcore.language.settings import ENCODER
from graphcore.model.vectors import WIDTH

_DEPTH, _HEADS, _POSITIONS, _EPSILON = 12, 12, 512, 1e-12
_LOWER_DEPTH = ENCODER_LAYERS[-1]
_KEY, _INPUT, _STATE, _ARC, _LABEL, _REACH = 40, 384, 256, 256, 128, 12
_DROPOUT = 0.2
# Other models have the same shape, and would parse nonsense: the sum of one layer's weights tells them apart.
_FINGERPRINT = 303.59


class EncoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attend = nn.Linear(WIDTH, 3 * WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.first_norm = nn.LayerNorm(WIDTH, _EPSILON)
        self.widen = nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)
        self.second_norm = nn.LayerNorm(WIDTH, _EPSILON)

    def forward(self, states: Tensor) -> Tensor:
        # Shapes with one unknown are exported as constants.
        by_head = self.attend(states).view(len(states), -1, 3 * _HEADS, WIDTH // _HEADS).transpose(1, 2)
        query, key, value = by_head.split(_HEADS, dim=1)
        attention = (query @ key.transpose(2, 3) * (WIDTH // _HEADS) ** -0.5).softmax(-1)
        attended = (attention @ value).transpose(1, 2).reshape(len(states), -1, WIDTH)
        states = self.first_norm(states + self.merge(attended))
        output: Tensor = self.second_norm(states + self.narrow(functional.gelu(self.widen(states))))
        return output


class LowerEncoder(nn.Module):
    """The layers that the parser reads."""

    def __init__(self) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.empty(_POSITIONS, WIDTH))
        self.norm = nn.LayerNorm(WIDTH, _EPSILON)
        self.layers = nn.ModuleList(EncoderLayer() for _ in range(_LOWER_DEPTH))

    def forward(self, subwords: Tensor) -> Tensor:
        """[batch, subword, width] to [batch, subword, layer, width]."""
        states = self.norm(subwords + self.positions[: subwords.shape[1]])
        kept = []
        for number, layer in enumerate(self.layers, start=1):
            states = layer(states)
            if number in ENCODER_LAYERS:
                kept.append(states)
        return torch.stack(kept, dim=2)


class Encoder(nn.Module):
    """MiniLM (a BERT) without its table of subwords, which is looked up outside and so stays on disk.

    It is in two parts, so that the parser need not wait for the upper one.
    """

    def __init__(self) -> None:
        super().__init__()
        self.lower = LowerEncoder()
        self.upper = nn.Sequential(*(EncoderLayer() for _ in range(_LOWER_DEPTH, _DEPTH)))


class ParserNetwork(nn.Module):
    """A BiLSTM with tag heads and biaffine arcs (Dozat and Manning, 2017). A root is its own head."""

    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Parameter(torch.full((len(ENCODER_LAYERS), WIDTH), 0.5))
        self.keys = nn.Embedding(BUCKETS, _KEY)
        nn.init.normal_(self.keys.weight, std=0.1)
        self.read = nn.Linear(WIDTH + KEYS * _KEY + FLAGS, _INPUT)
        self.norm = nn.LayerNorm(_INPUT)
        self.context = nn.LSTM(_INPUT, _STATE, bidirectional=True, batch_first=True)
        self.wider_context = nn.LSTM(2 * _STATE, _STATE, bidirectional=True, batch_first=True)
        self.state_norm = nn.LayerNorm(2 * _STATE)
        self.tag_states = nn.Linear(2 * _STATE + _INPUT, _STATE)
        self.tags = nn.Linear(_STATE, sum(map(len, TAGS.values())))
        self.roles = nn.Linear(2 * _STATE, 2 * _ARC + 4 * _LABEL)
        self.biaffine = nn.Linear(_ARC, _ARC)
        self.distances = nn.Linear(_ARC, 2 * _REACH + 1)
        self.label_distances = nn.Embedding(2 * _REACH + 1, _LABEL)
        nn.init.normal_(self.label_distances.weight, std=0.1)
        self.labels = nn.Linear(_LABEL, len(LABELS))

    def forward(
        self, layers: Tensor, keys: Tensor, flags: Tensor, heads: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Scores of tags, of arcs [word, head], and of labels: for the heads given, or for every arc."""
        spelling = self.keys(keys)
        if self.training:
            spelling = spelling * (torch.rand(*keys.shape, 1, device=keys.device) > _DROPOUT)
        mixed = self._drop((layers * self.mix.to(layers.dtype)).sum(2))
        words = self.norm(self.read(torch.cat([mixed, spelling.flatten(2), flags], dim=-1)))
        near = self.context(self._drop(words))[0]
        states = self._drop(self.state_norm(near + self.wider_context(self._drop(near))[0]))
        tags = self.tags(functional.relu(self.tag_states(torch.cat([states, words], dim=-1))))

        dependent, governor, below, above = self.roles(states).split([_ARC] * 2 + [2 * _LABEL] * 2, dim=-1)
        dependent, governor = functional.leaky_relu(dependent, 0.1), functional.leaky_relu(governor, 0.1)
        places = torch.arange(keys.shape[1], device=keys.device)
        distance = (places[None] - places[:, None]).clamp(-_REACH, _REACH) + _REACH
        arcs = self.biaffine(dependent) @ governor.transpose(1, 2) * _ARC**-0.5
        arcs = arcs + self.distances(dependent).gather(2, distance.expand_as(arcs))

        if heads is None:
            below, above = below[:, :, None], above[:, None]
        else:
            above, distance = above.gather(1, heads[..., None].expand_as(above)), distance[places, heads]
        pair = below[..., :_LABEL] + above[..., :_LABEL] + below[..., _LABEL:] * above[..., _LABEL:]
        return tags, arcs, self.labels(functional.relu(pair + self.label_distances(distance)))

    def _drop(self, states: Tensor) -> Tensor:
        """One mask for all the words of a text (Gal and Ghahramani, 2016), which is also far cheaper."""
        if not self.training:
            return states
        return states * functional.dropout(torch.ones_like(states[:, :1]), _DROPOUT)


def load_encoder(folder: Path) -> tuple[Encoder, Tensor]:
    """The network and its table of subwords, from the files of the published model."""
    parts = {
        "merge": "attention.output.dense",
        "first_norm": "attention.output.LayerNorm",
        "widen": "intermediate.dense",
        "narrow": "output.dense",
        "second_norm": "output.LayerNorm",
    }
    try:
        saved = load_file(folder / "model.safetensors")
        if abs(float(saved["embeddings.LayerNorm.weight"].sum()) - _FINGERPRINT) > 0.1:
            raise ModelError(f"{folder} holds another model: the parser's weights fit only {ENCODER}.")
        first_segment = saved["embeddings.token_type_embeddings.weight"][0]
        state = {"lower.positions": saved["embeddings.position_embeddings.weight"] + first_segment}
        for kind in ("weight", "bias"):
            state[f"lower.norm.{kind}"] = saved[f"embeddings.LayerNorm.{kind}"]
            for number in range(_DEPTH):
                above = number - _LOWER_DEPTH
                ours = f"lower.layers.{number}" if above < 0 else f"upper.{above}"
                theirs = f"encoder.layer.{number}"
                state |= {
                    f"{ours}.{new}.{kind}": saved[f"{theirs}.{old}.{kind}"] for new, old in parts.items()
                }
                state[f"{ours}.attend.{kind}"] = torch.cat(
                    [saved[f"{theirs}.attention.self.{role}.{kind}"] for role in ("query", "key", "value")]
                )
        encoder = Encoder()
        encoder.load_state_dict(state)
        return encoder.eval(), saved["embeddings.word_embeddings.weight"]
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        raise ModelError(f"{folder} does not hold the encoder's weights: download them again.") from error


def load_parser(path: Path) -> ParserNetwork:
    network = ParserNetwork()
    try:
        network.load_state_dict(load_file(path))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise ModelError(f"The parser's weights at {path} are damaged: install Lifeweave again.") from error
    return network.eval()
