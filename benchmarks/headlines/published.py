"""Trains the published headline model, its ablations and baselines on `train`, and scores `test`."""

import time
from random import Random

from benchmarks.headlines.accuracy import results_of
from benchmarks.headlines.disguises import INDEPENDENT
from benchmarks.headlines.rows import argument_parser, rows_of
from sitesift.models.evaluation import accuracy, confusion, estimate, macro_f1
from sitesift.models.pretrained import Pretrained
from sitesift.models.tasks.base import Course, Example
from sitesift.models.tasks.headline import BASELINES, NEURAL, TASK
from sitesift.settings import Settings

REDUCED = {
    "backbone": "resnet18",
    "tuning": "frozen",
    "size": "64",
    "layers": "1",
    "width": "64",
    "epochs": "3",
}
RUNS = (
    *((recipe, {}) for recipe in (*BASELINES, "resnet", "bert")),
    *(("fused", {"fusion": fusion}) for fusion in ("concat", "gate", "attention", "both")),
)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--quick", action="store_true", help=f"with {REDUCED}")
    arguments = parser.parse_args()
    rows = rows_of(arguments.data, "headlines")
    pretrained = Pretrained(Settings(device=arguments.device), arguments.threads)
    examples = [Example(row["text"], row["label"], row["group"]) for row in rows if row["split"] == "train"]
    test = [row for row in rows if row["split"] == "test"]
    texts = [row["text"] for row in test]
    texts += [INDEPENDENT["several at once"](text, Random(text)) for text in texts]
    for recipe, options in RUNS:
        began, sizes = time.process_time(), REDUCED if arguments.quick and recipe in NEURAL else {}
        model = TASK.train(recipe, Course(examples, options=options | sizes), pretrained, lambda *_: None)
        said = [(one.label, one.confidence) for one in TASK.load(model, pretrained).classify(texts)]
        results, disguised = results_of(test, said[: len(test)]), results_of(test, said[len(test) :])
        print(
            f"{recipe:<14}{options.get('fusion', ''):<10} accuracy {estimate(accuracy, results):.3f},"
            f" macro-F1 {estimate(macro_f1, results):.3f}, disguised {macro_f1(confusion(disguised)):.3f};"
            f" {time.process_time() - began:.0f} CPU s"
        )


if __name__ == "__main__":
    main()
