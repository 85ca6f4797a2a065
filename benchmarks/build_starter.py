"""Rebuilds the starter model from the whole corpus and the model-written texts."""

from benchmarks.corpus import argument_parser, load_corpus
from benchmarks.training import Trainer
from sitesift.models.model import STARTER


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    model = Trainer(load_corpus(arguments.data, arguments.cache)).train(lambda _: True)
    model.save(STARTER)
    print(f"starter-{model.digest}: {STARTER.stat().st_size / 1e6:.1f} MB in {STARTER}")


if __name__ == "__main__":
    main()
