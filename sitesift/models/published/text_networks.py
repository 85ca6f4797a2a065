"""From token ids to one vector. Each network has `words`, its embeddings, and `layers`, the rest."""

from sitesift.models.device import loading_libraries
from sitesift.models.published.inputs import BUCKETS, PADDING
from sitesift.models.published.options import Options

with loading_libraries():
    import torch
    from torch import nn
    from torch.nn.functional import embedding_bag, logsigmoid
    from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

HIDDEN, LAYERS, HEADS, DROPOUT = 128, 2, 4, 0.3
WINDOW, NEGATIVES, NEGATIVES_DRAWN = 5, 5, 64


def text_network(options: Options) -> nn.Module:
    words = nn.Embedding(BUCKETS, options.width, PADDING)
    # A word that training never met then says next to nothing.
    nn.init.normal_(words.weight, std=0.01)
    if options.text == "fasttext":
        return FastText(words)
    if options.text == "transformer":
        return Transformer(words, options.tokens)
    return Recurrent(words, nn.RNN if options.text == "rnn" else nn.LSTM, options.text == "lstm-attention")


class FastText(nn.Module):
    """The mean of the words and of the pairs of words, then two hidden layers."""

    width = 256

    def __init__(self, words: nn.Embedding) -> None:
        super().__init__()
        self.words = words
        self.layers = nn.Sequential(
            nn.Linear(words.embedding_dim, self.width), nn.ReLU(), nn.Dropout(DROPOUT)
        )
        self.layers.extend([nn.Linear(self.width, self.width), nn.ReLU()])

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        pairs = 1 + (ids[:, :-1] * 40503 + ids[:, 1:]) % (BUCKETS - 1)
        bag = torch.cat([ids, pairs.masked_fill(ids[:, 1:] == PADDING, PADDING)], 1)
        return self.layers(embedding_bag(bag, self.words.weight, padding_idx=PADDING))


class Recurrent(nn.Module):
    """The last forward and backward states, joined; with attention, a weighted mean of all the states."""

    width = 2 * HIDDEN

    def __init__(self, words: nn.Embedding, kind: type[nn.RNNBase], attends: bool) -> None:
        super().__init__()
        self.words = words
        cells = kind(words.embedding_dim, HIDDEN, LAYERS, dropout=DROPOUT, bidirectional=True)
        self.layers = nn.ModuleDict({"cells": cells} | ({"ask": nn.Linear(self.width, 1)} if attends else {}))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        lengths = (ids != PADDING).sum(1)
        packed = pack_padded_sequence(self.words(ids), lengths.cpu(), batch_first=True, enforce_sorted=False)
        states, _ = pad_packed_sequence(self.layers["cells"](packed)[0], True, total_length=ids.shape[1])
        if "ask" in self.layers:
            interest = self.layers["ask"](states.tanh()).masked_fill((ids == PADDING)[..., None], -torch.inf)
            return (interest.softmax(1) * states).sum(1)
        return torch.cat([states[range(len(ids)), lengths - 1, :HIDDEN], states[:, 0, HIDDEN:]], 1)


class Transformer(nn.Module):
    def __init__(self, words: nn.Embedding, tokens: int) -> None:
        super().__init__()
        self.words, self.width = words, words.embedding_dim
        layer = nn.TransformerEncoderLayer(self.width, HEADS, 4 * HIDDEN, batch_first=True)
        encoder = nn.TransformerEncoder(layer, LAYERS, enable_nested_tensor=False)
        places = nn.Embedding.from_pretrained(torch.zeros(tokens, self.width))
        self.layers = nn.ModuleDict({"places": places, "encoder": encoder})

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        padding = ids == PADDING
        states = self.layers["encoder"](self.words(ids) + self.layers["places"].weight, None, padding)
        return states.masked_fill(padding[..., None], 0).sum(1) / (~padding).sum(1, keepdim=True)


class SkipGram(nn.Module):
    """Word2Vec with negative sampling, which trains the embeddings that it is given."""

    def __init__(self, words: nn.Embedding) -> None:
        super().__init__()
        self.words = words
        self.contexts = nn.Embedding.from_pretrained(torch.zeros_like(words.weight))

    def loss(self, ids: torch.Tensor) -> torch.Tensor:
        real, places = ids != PADDING, torch.arange(ids.shape[1], device=ids.device)
        apart = (places[:, None] - places).abs()
        near = (apart > 0) & (apart <= WINDOW) & real[:, :, None] & real[:, None]
        centres = self.words(ids)
        others = ids[real][torch.randint(int(real.sum()), (NEGATIVES_DRAWN,))]
        attraction = logsigmoid((centres @ self.contexts(ids).mT)[near]).sum()
        repulsion = (logsigmoid(-centres @ self.contexts(others).T).mean(2) * near.sum(2)).sum()
        return -(attraction + NEGATIVES * repulsion) / near.sum().clamp(min=1)
