"""Rebuilds the shipped notice head from the whole corpus and the model-written texts."""

from benchmarks.corpus import argument_parser, load_corpus
from sitesift.models.encoders import TextEncoder
from sitesift.models.states import NOTICE_HEAD
from sitesift.models.training.notice_examples import with_written
from sitesift.models.training.notices import train_notices
from sitesift.settings import cores


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    real = load_corpus(arguments.data, arguments.cache).notice_examples(lambda _: True)
    head, _ = train_notices(with_written(real), TextEncoder("cpu", cores()))
    head.save(NOTICE_HEAD)
    print(f"{NOTICE_HEAD.stat().st_size / 1e6:.1f} MB in {NOTICE_HEAD}")


if __name__ == "__main__":
    main()
