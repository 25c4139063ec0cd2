"""Every network, written once in PyTorch: the encoder, the parser, the heads and the reader.

Training and the CUDA engine use these classes. On a CPU the package runs their ONNX graphs instead, so after
changing a network, export the graphs again with `python -m training.graphs`. Only `SpanHead` takes padding:
for the other networks, a batch holds texts of one length.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from graphcore.language import reading
from graphcore.language.features import BUCKETS, FLAGS, KEYS
from graphcore.language.files import PARSER, Weights, read_encoder, read_subword_table, read_weights
from graphcore.language.heads import SPELLING_BUCKETS
from graphcore.language.scheme import ENCODER_DEPTH, ENCODER_LAYERS, LABELS, LOWER_DEPTH, TAGS
from graphcore.model.vectors import WIDTH

# The encoder, as it was published.
_HEADS, _POSITIONS, _EPSILON = 12, 512, 1e-12

# The parser: the widths of its layers, and the longest distance between two words that it tells apart.
_KEY, _INPUT, _STATE, _ARC, _LABEL = 40, 384, 256, 256, 128
_REACH = 12
_DROPOUT = 0.2

# The heads.
_SPAN_STATE, _SPAN_SPELLING = 192, 24
_TAGGER_STATE, _TAGGER_SPELLING = 96, 48
_WORD_MEANING, _WORD_FEATURES, _WORD_STATE = 176, 48, 112
_PADDING_SCORE = -1e4

# The fine-tuned encoder: the rank of its corrections, and the matrices of each layer that get one.
_RANK = 16
_ADAPTED = ("attend", "merge", "widen", "narrow")
_SOURCES = 3
"""A subword comes from the turn itself, or from the turn before: another speaker's, or the same speaker's."""

# The reader.
_READER_EPSILON, _READER_FROZEN_LAYERS, _EDGE = 1e-5, 4, 48
_RELEVANCE_SHARE = 0.5
"""The published model ranks web pages. Its scores are too sure to be the log odds of an answer in speech."""


class EncoderLayer(nn.Module):
    """One transformer layer of a BERT. Its queries, keys and values come from a single matrix."""

    def __init__(self, epsilon: float = _EPSILON) -> None:
        super().__init__()
        self.attend = nn.Linear(WIDTH, 3 * WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.first_norm = nn.LayerNorm(WIDTH, epsilon)
        self.widen = nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)
        self.second_norm = nn.LayerNorm(WIDTH, epsilon)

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
    """The encoder's first eight layers. Returns the outputs of those that the parser reads."""

    def __init__(self, epsilon: float = _EPSILON) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.empty(_POSITIONS, WIDTH))
        self.norm = nn.LayerNorm(WIDTH, epsilon)
        self.layers = nn.ModuleList(EncoderLayer(epsilon) for _ in range(LOWER_DEPTH))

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

    It is in two parts, so that the parser can start while the upper layers are still running.
    """

    def __init__(self, epsilon: float = _EPSILON) -> None:
        super().__init__()
        self.lower = LowerEncoder(epsilon)
        self.upper = nn.Sequential(*(EncoderLayer(epsilon) for _ in range(LOWER_DEPTH, ENCODER_DEPTH)))

    def all_layers(self) -> list[nn.Module]:
        return [*self.lower.layers, *self.upper]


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
        """Score the tags, the arcs as [word, head], and the labels.

        Training passes the true `heads`, and gets labels for those arcs only. Without them, every possible
        arc is labelled.
        """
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
        return _text_dropout(states, _DROPOUT) if self.training else states


class SpanHead(nn.Module):
    """A small head that labels a span of words, from the word vectors that the parse already holds.

    The encoder's vectors give meaning and context. Hashed embeddings of the spelling add what the encoder
    blurs, such as a negation, a pronoun or a slang term. Each word is combined with its neighbours and the
    span's mean, and the words are then pooled by attention and by maximum.
    """

    def __init__(self, outputs: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.spelling = nn.Embedding(SPELLING_BUCKETS, _SPAN_SPELLING)
        self.word = nn.Linear(WIDTH, _SPAN_STATE)
        self.gist = nn.Linear(WIDTH, _SPAN_STATE, bias=False)
        self.neighbours = nn.Linear(3 * _SPAN_SPELLING, _SPAN_STATE, bias=False)
        self.attention = nn.Linear(_SPAN_STATE, 1)
        self.output = nn.Linear(2 * _SPAN_STATE, outputs)
        nn.init.normal_(self.spelling.weight, std=0.02)

    def forward(self, vectors: Tensor, keys: Tensor, present: Tensor) -> Tensor:
        """[span, word, width], [span, word, key] and [span, word] give [span, output]."""
        vectors = functional.layer_norm(vectors, (WIDTH,))
        # One mask for all of a span's words: it regularises as well, and is far quicker to draw.
        vectors = vectors * self.dropout(torch.ones_like(vectors[:, :1]))
        mean = vectors.sum(dim=1, keepdim=True) / present.sum(dim=1)[:, None, None]
        present = present[..., None]
        spelt = functional.pad(self.spelling(keys).sum(dim=2) * present, (0, 0, 1, 1))
        around = torch.cat([spelt[:, :-2], spelt[:, 1:-1], spelt[:, 2:]], dim=-1)
        words = functional.gelu(self.word(vectors) + self.gist(mean) + self.neighbours(around))
        attention = self.attention(words).masked_fill(~present, _PADDING_SCORE).softmax(dim=1)
        pooled = [(words * attention).sum(dim=1), words.masked_fill(~present, _PADDING_SCORE).amax(dim=1)]
        scores: Tensor = self.output(self.dropout(torch.cat(pooled, dim=-1)))
        return scores


class Tagger(nn.Module):
    """A small recurrent head that labels a whole turn, and marks some of its words.

    It has the same inputs as a `SpanHead`. Use it for judgements that depend on the order of the words, such
    as where the subject of a request ends in a message with no punctuation.
    """

    def __init__(self, outputs: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.spelling = nn.Embedding(SPELLING_BUCKETS, _TAGGER_SPELLING)
        self.word = nn.Linear(WIDTH, _TAGGER_STATE)
        self.context = nn.GRU(
            _TAGGER_STATE + _TAGGER_SPELLING, _TAGGER_STATE, batch_first=True, bidirectional=True
        )
        self.label = nn.Linear(2 * _TAGGER_STATE, outputs)
        self.mark = nn.Linear(2 * _TAGGER_STATE, 1)
        nn.init.normal_(self.spelling.weight, std=0.1)

    def forward(self, vectors: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
        """Score turns of equal length, given as [turn, word, width] and [turn, word, key].

        Returns the labels' scores as [turn, output], and the log-odds of each mark as [turn, word].
        """
        meaning = functional.gelu(self.word(self.dropout(functional.layer_norm(vectors, (WIDTH,)))))
        states, _ = self.context(self.dropout(torch.cat([meaning, self.spelling(keys).sum(dim=2)], dim=-1)))
        return self.label(self.dropout(states.amax(dim=1))), self.mark(states)[..., 0]


class WordTagger(nn.Module):
    """A two-layer BiLSTM that labels every word, from its vector and some hashed features."""

    def __init__(self, buckets: int, outputs: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = dropout
        self.meaning = nn.Linear(WIDTH, _WORD_MEANING)
        self.features = nn.Embedding(buckets, _WORD_FEATURES)
        nn.init.normal_(self.features.weight, std=0.05)
        self.norm = nn.LayerNorm(_WORD_MEANING + _WORD_FEATURES)
        self.context = nn.LSTM(
            _WORD_MEANING + _WORD_FEATURES, _WORD_STATE, bidirectional=True, batch_first=True
        )
        self.wider_context = nn.LSTM(2 * _WORD_STATE, _WORD_STATE, bidirectional=True, batch_first=True)
        self.output = nn.Linear(2 * _WORD_STATE + _WORD_MEANING + _WORD_FEATURES, outputs)

    def forward(self, vectors: Tensor, keys: Tensor) -> Tensor:
        """[text, word, width] and [text, word, key] give [text, word, output]."""
        meaning = self.meaning(self._drop(functional.layer_norm(vectors, (WIDTH,))))
        words = self.norm(torch.cat([meaning, 3 * self.features(keys).sum(dim=2)], dim=-1))
        near = self.context(self._drop(words))[0]
        states = near + self.wider_context(self._drop(near))[0]
        scores: Tensor = self.output(self._drop(torch.cat([states, words / 4], dim=-1)))
        return scores

    def _drop(self, states: Tensor) -> Tensor:
        return _text_dropout(states, self.dropout) if self.training else states


def _text_dropout(states: Tensor, share: float) -> Tensor:
    """Apply dropout with one mask for all the words of a text (Gal and Ghahramani, 2016)."""
    return states * functional.dropout(torch.ones_like(states[:, :1]), share)


class LowRank(nn.Module):
    """A frozen linear layer, plus the product of two thin matrices."""

    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = frozen.weight, frozen.bias
        self.down = nn.Linear(frozen.in_features, _RANK, bias=False)
        self.up = nn.Linear(_RANK, frozen.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, states: Tensor) -> Tensor:
        if torch.compiler.is_exporting():
            # The sum is worked out once, when the graph gets its weights, so the correction costs no time.
            return functional.linear(states, self.weight + self.up.weight @ self.down.weight, self.bias)
        output: Tensor = functional.linear(states, self.weight, self.bias) + self.up(self.down(states))
        return output


class AdaptedEncoder(nn.Module):
    """The encoder, fine-tuned to label each subword of a short text.

    Only low-rank corrections to its matrices are trained and shipped (LoRA: Hu et al., 2021), so that one
    download of the published encoder serves both this network and the parser.
    """

    def __init__(self, encoder: Encoder, outputs: int) -> None:
        super().__init__()
        self.encoder = encoder.requires_grad_(False)
        self.source = nn.Embedding(_SOURCES, WIDTH)
        self.output = nn.Linear(WIDTH, outputs)
        nn.init.normal_(self.source.weight, std=0.01)
        _add_corrections(encoder.all_layers())

    def forward(self, subwords: Tensor, sources: Tensor) -> Tensor:
        """[text, subword, width] and [text, subword] give [text, subword, output]."""
        lower = self.encoder.lower
        states = lower.norm(subwords + self.source(sources) + lower.positions[: subwords.shape[1]])
        for layer in self.encoder.all_layers():
            states = layer(states)
        scores: Tensor = self.output(states)
        return scores


class Reader(nn.Module):
    """A cross-encoder of questions and passages, fine-tuned to find the words that answer a question.

    As in `AdaptedEncoder`, only corrections are trained. The lowest layers get none, so that training need
    not pass back through them.
    """

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder(_READER_EPSILON).requires_grad_(False)
        self.pool = nn.Linear(WIDTH, WIDTH).requires_grad_(False)
        self.relevance = nn.Linear(WIDTH, 1).requires_grad_(False)
        self.doubt = nn.Linear(WIDTH, 1)
        self.source = nn.Embedding(reading.SOURCES, WIDTH)
        self.edges = nn.Linear(WIDTH, 2 * _EDGE + 2)
        self.lengths = nn.Parameter(torch.zeros(reading.LONGEST_SPAN, _EDGE))
        self.span = nn.Linear(_EDGE, 1)
        self.labels = nn.Linear(WIDTH, reading.LABELS)
        nn.init.zeros_(self.source.weight)
        nn.init.zeros_(self.doubt.weight)
        _add_corrections(self.encoder.all_layers()[_READER_FROZEN_LAYERS:])

    def forward(self, subwords: Tensor, sources: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Read texts of equal length, given as [text, subword, width] and [text, subword].

        Returns the log odds that each holds an answer, the score of each span as [text, first subword,
        further subwords], and scores for the kind of answer as [text, subword, label].
        """
        return self.score(self.encode(subwords, sources))

    def encode(self, subwords: Tensor, sources: Tensor) -> Tensor:
        lower = self.encoder.lower
        states: Tensor = lower.norm(subwords + lower.positions[: subwords.shape[1]])
        for number, layer in enumerate(self.encoder.all_layers()):
            states = layer(states + self.source(sources) if number == _READER_FROZEN_LAYERS else states)
        return states

    def score(self, states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        pooled = self.pool(states[:, 0]).tanh()
        answered = _RELEVANCE_SHARE * self.relevance(pooled) - self.doubt(states[:, 0])

        opening, closing = self.edges(states).chunk(2, dim=-1)
        places = torch.arange(states.shape[1], device=states.device)
        lasts = places[:, None] + torch.arange(reading.LONGEST_SPAN, device=states.device)
        pairs = opening[:, :, None] + functional.pad(closing, (0, 0, 0, reading.LONGEST_SPAN))[:, lasts]
        spans = pairs[..., 0] + self.span(functional.relu(pairs[..., 1:] + self.lengths))[..., 0]
        return answered[:, 0], spans, self.labels(states)


def _add_corrections(layers: list[nn.Module]) -> None:
    for layer in layers:
        for name in _ADAPTED:
            setattr(layer, name, LowRank(getattr(layer, name)))


def trained_weights(network: nn.Module) -> dict[str, Tensor]:
    """Return the weights of a fine-tuned network to ship: those that the published model does not have."""
    return {name: weights for name, weights in network.named_parameters() if weights.requires_grad}


def load_encoder(folder: Path) -> tuple[Encoder, Tensor]:
    """Load the published encoder from its folder. Returns the network and its table of subword vectors."""
    encoder = Encoder()
    load_weights(encoder, read_encoder(folder))
    return encoder.eval(), torch.from_numpy(read_subword_table(folder))


def load_parser() -> ParserNetwork:
    """Load the parser with its shipped weights."""
    network = ParserNetwork()
    load_weights(network, read_weights(PARSER))
    return network.eval()


def load_weights(network: nn.Module, weights: Weights) -> None:
    """Set all of a network's parameters from numpy arrays."""
    network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
