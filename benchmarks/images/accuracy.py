"""Measures both starters on the corpus's pictures.

A model trained on `train` labels `test`; five more, by grouped cross-validation, label `train`. No model
learns from the improved set.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from PIL import Image

from benchmarks.images.banners import banner_starter
from benchmarks.images.corpus import Shown, argument_parser, pictures_in, remembering
from benchmarks.images.spam_starter import train_spam
from benchmarks.images.specimens import collect
from sitesift.models.evaluation import Result, accuracy, calibration_error, estimate
from sitesift.models.images.classifier import Starter
from sitesift.models.images.spam import SpamViewer
from sitesift.models.pictures import Crop
from sitesift.models.pretrained import Pretrained

PARTS = ("test", "0", "1", "2", "3", "4")
ONE_SIZE = 300, 300

type Scores = dict[str, list[Result]]


def part_of(one: Shown) -> str:
    # Not CRC alone, by which training makes its own folds.
    return "test" if one.split == "test" else str(zlib.adler32(one.group.encode()) % 5)


def _results(
    starter: Starter, pictures: Sequence[Shown], pretrained: Pretrained, size: tuple[int, int] | None = None
) -> Iterator[Result]:
    for one in pictures:
        crop = Crop.of(one.image.resize(size, Image.Resampling.LANCZOS) if size else one.image)
        (lines,) = pretrained.ocr.read_all([crop], every_line=one.source != "banners")
        chance = starter({crop: lines})[0].odds.bad
        truth = one.label in ("spam", "gambling")
        yield Result(str(truth), str(chance >= 0.5), max(chance, 1 - chance), one.group, one.split)


def _spam_starters(
    pictures: Sequence[Shown], data: Path, fonts: Path, pretrained: Pretrained
) -> Callable[[Sequence[Shown]], Starter]:
    specimens = collect(pictures, data, fonts, pretrained)

    def train(taught: Sequence[Shown]) -> Starter:
        groups = {one.group for one in taught}
        return SpamViewer(train_spam([one for one in specimens if one.group in groups]), pretrained).see

    return train


def _print(name: str, results: Sequence[Result]) -> None:
    wrong = [result.truth for result in results if result.label != result.truth]
    print(
        f"{name}: {estimate(accuracy, results):.3f} of {len(results)} right; {wrong.count('True')} missed,"
        f" {wrong.count('False')} false alarms; ECE {calibration_error(results):.3f}"
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--task", choices=("banner", "spam"), required=True)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    pictures, pretrained = pictures_in(arguments.data), remembering(arguments.cache)
    if arguments.task == "spam":
        train = _spam_starters(pictures, arguments.data, arguments.fonts, pretrained)
        sources = ["spam", "improved", "screenshots"]
    else:
        train, sources = lambda taught: banner_starter(taught, pretrained), ["banners"]
    scores: Scores = defaultdict(list)
    for part in arguments.parts:
        starter = train([one for one in pictures if part_of(one) not in ("test", part)])
        for source in sources:
            held = [one for one in pictures if (one.source, part_of(one)) == (source, part)]
            results = list(_results(starter, held, pretrained))
            scores[f"{source}, pooled"] += results
            if part == "test":
                scores[f"{source}, test"] += results
            if part == "test" and source in ("spam", "screenshots"):
                scores[f"{source}, test, all at one size"] += _results(starter, held, pretrained, ONE_SIZE)
    for name in sorted(scores):
        _print(name, scores[name])


if __name__ == "__main__":
    main()
