"""What a user can choose. A model file's options pass the same checks, so it can name nothing else."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from sitesift.errors import SitesiftError
from sitesift.records import Label

Backbone = Literal["resnet18", "resnet34", "resnet50", "resnet101", "vgg16", "vit", "cnn5", "cnn7"]
TextNetwork = Literal["fasttext", "lstm", "lstm-attention", "rnn", "transformer"]

LABELS_NEEDED = {Label.NORMAL: 10, Label.GAMBLING: 10}
VIT_SIZE = 224


class Choices(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            name = ".".join(map(str, fault["loc"]))
            if fault["type"] == "extra_forbidden":
                names = ", ".join(cls.model_fields)
                raise SitesiftError(f"this recipe has no option {name!r}: it has {names}") from error
            raise SitesiftError(f"the option {name or 'size'} is wrong: {fault['msg']}") from error


class Options(Choices):
    """The defaults are MEDAL's."""

    labels: Literal["binary", "four"] = "four"
    backbone: Backbone = "vgg16"
    tuning: Literal["fine", "frozen", "scratch"] = "fine"
    rate: float = Field(default=1e-4, gt=0, le=0.01)
    size: int = Field(default=224, ge=64, le=512)
    epochs: int = Field(default=10, ge=1, le=1000)
    text: TextNetwork = "fasttext"
    tokens: int = Field(default=1000, ge=8, le=2000)
    width: int = Field(default=300, ge=4, le=512, multiple_of=4)
    text_epochs: int = Field(default=20, ge=1, le=1000)

    @model_validator(mode="after")
    def _fits_the_backbone(self) -> Self:
        if self.backbone == "vit" and self.size != VIT_SIZE:
            raise ValueError(f"vit takes only {VIT_SIZE}")
        return self
