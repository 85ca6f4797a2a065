"""A small BERT reads the headline and a ResNet looks at it. A gate and attention join the two."""

from typing import Literal

from pydantic import Field

from sitesift.models.device import loading_libraries
from sitesift.models.headlines.answers import SUBJECTS
from sitesift.models.published.options import Choices

with loading_libraries():
    import torch
    from torch import nn
    from transformers import BertConfig, BertModel

TOKENS, TOKEN_BUCKETS = 32, 2**13
TEXT_HEADS, FUSION_HEADS = 8, 4


class NetworkOptions(Choices):
    """The defaults are the paper's, which gives no number of epochs."""

    fusion: Literal["concat", "gate", "attention", "both"] = "both"
    backbone: Literal["resnet18", "resnet34", "resnet50"] = "resnet50"
    tuning: Literal["fine", "frozen"] = "fine"
    size: int = Field(default=224, ge=64, le=512)
    layers: int = Field(default=4, ge=1, le=12)
    width: int = Field(default=256, ge=16, le=768, multiple_of=TEXT_HEADS)
    rate: float = Field(default=1e-3, gt=0, le=0.01)
    epochs: int = Field(default=10, ge=1, le=1000)


class Fusion(nn.Module):
    def __init__(self, kind: str, width: int) -> None:
        super().__init__()
        self.gate = nn.Linear(2 * width, width) if kind in ("gate", "both") else None
        attends = kind in ("attention", "both")
        self.attention = nn.MultiheadAttention(width, FUSION_HEADS, batch_first=True) if attends else None

    def forward(self, pair: torch.Tensor) -> torch.Tensor:
        """The text's vector and the picture's are two tokens."""
        if self.gate is not None:
            share = torch.sigmoid(self.gate(pair.flatten(1)))
            pair = pair * torch.stack([share, 1 - share], 1)
        if self.attention is not None:
            pair = pair + self.attention(pair, pair, pair, need_weights=False)[0]
        return pair


class HeadlineNetwork(nn.Module):
    """A row is the tokens, then whatever `eye` takes, which gives `eye_width` numbers."""

    def __init__(
        self, options: NetworkOptions, *, reads: bool, eye: nn.Module | None, eye_width: int
    ) -> None:
        super().__init__()
        width = options.width
        config = BertConfig(
            vocab_size=TOKEN_BUCKETS,
            hidden_size=width,
            num_hidden_layers=options.layers,
            num_attention_heads=TEXT_HEADS,
            intermediate_size=4 * width,
            max_position_embeddings=TOKENS,
        )
        self.bert = BertModel(config, add_pooling_layer=False) if reads else None
        self.eye = (
            None if eye is None else nn.Sequential(eye, nn.Linear(eye_width, width), nn.LayerNorm(width))
        )
        both = reads and eye is not None
        self.fusion = Fusion(options.fusion, width) if both else nn.Identity()
        self.head = nn.Linear(width * (1 + both), len(SUBJECTS))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        tokens, vectors = rows[:, :TOKENS].long(), []
        if self.bert is not None:
            vectors.append(self.bert(tokens, attention_mask=tokens > 0).last_hidden_state[:, 0])
        if self.eye is not None:
            vectors.append(self.eye(rows[:, TOKENS:]))
        return self.head(self.fusion(torch.stack(vectors, 1)).flatten(1))

    def loss(self, rows: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(self(rows), labels)
