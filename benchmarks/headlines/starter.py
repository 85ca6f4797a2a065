"""Rebuilds the starter headline model from the whole corpus and the model-written headlines."""

import argparse
import csv
import hashlib
from collections.abc import Collection
from pathlib import Path

from platformdirs import user_cache_path

from sitesift.models.headlines.classifier import NgramClassifier
from sitesift.models.headlines.features import features
from sitesift.models.headlines.fitting import Taught, refit
from sitesift.models.headlines.written import written_headlines
from sitesift.models.modelfile import read_model, to_bytes
from sitesift.models.recipes.base import ModelFile
from sitesift.models.tasks.headline import TASK
from sitesift.records import Subject

CACHE = user_cache_path("sitesift") / "corpus" / "headlines"


def train_without(data: Path, groups: Collection[str]) -> ModelFile:
    with (data / "headlines" / "contest.csv").open(encoding="utf-8") as file:
        real = [
            Taught(r["text"], Subject(r["label"])) for r in csv.DictReader(file) if r["group"] not in groups
        ]
    taught, blank = real + written_headlines(), NgramClassifier.blank()
    rows = features(blank.read([one.text for one in taught]))
    return NgramClassifier(refit(blank.linear, rows, taught, 0.03)).as_file()


def model_without(data: Path, groups: Collection[str], cache: Path = CACHE) -> ModelFile:
    """The starter, had it not seen these groups of the corpus. It is kept until the starter changes."""
    key = hashlib.sha256(TASK.starter.read_bytes() + repr(sorted(set(groups))).encode()).hexdigest()[:16]
    path = cache / f"{key}.safetensors"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        path.write_bytes(to_bytes(train_without(data, groups)))
    return read_model(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the corpus folder")
    size = TASK.starter.write_bytes(to_bytes(train_without(parser.parse_args().data, ())))
    print(f"{size / 1e6:.1f} MB in {TASK.starter}")


if __name__ == "__main__":
    main()
