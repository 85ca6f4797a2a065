"""Pictures a second, beside stock PaddleOCR and ResNet50 one at a time, and whether memory stays flat.

The pictures are drawn from the whole corpus. Each gets pixels of its own, so that none is found in a cache.
Loading the models is timed apart.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import psutil

from benchmarks.images.corpus import Shown, pictures_in
from benchmarks.stock import stock_stack
from sitesift.models.device import choose_device
from sitesift.models.modelfile import read_starter
from sitesift.models.pretrained import Pretrained
from sitesift.models.tasks import IMAGE_TASKS, task_named
from sitesift.settings import cores, load_settings
from sitesift.workers.images import row_of

WARM_UP = {"cpu": 2, "cuda": 100}

type Work = Callable[[Sequence[Path]], Iterable[Any]]


def _write(pictures: Sequence[Shown], count: int, folder: Path) -> list[Path]:
    dice, paths = Random(count), [folder / f"{count}-{number}.jpg" for number in range(count)]
    for path, one in zip(paths, dice.choices(pictures, k=count), strict=True):
        image = one.image.copy()
        image.paste(tuple(dice.randbytes(3)), (0, 0, 8, 8))
        image.save(path, quality=90)
    return paths


def _ours(task: str, threads: int) -> Work:
    classifier: Any = task_named(task).load(read_starter(task), Pretrained.load(load_settings(), threads))
    return lambda paths: (row_of("", answer) for answer in classifier.answers(paths))


def _stock(threads: int) -> Work:
    device = choose_device(load_settings().device)
    # By default it times every way to run each new shape on a GPU, which would flatter us.
    engine: dict[str, Any] = (
        {"provider_options": {"cudnn_conv_algo_search": "HEURISTIC"}} if device == "cuda" else {}
    )
    if threads != cores():
        engine["intra_op_num_threads"] = threads
    return partial(map, stock_stack("resnet50", device, **engine))


def _seconds(name: str, work: Work, paths: Sequence[Path], clock: Callable[[], float]) -> float:
    """For each picture. Prints the pace and the memory after each quarter."""
    started, quarters = clock(), []
    for done, _ in enumerate(work(paths), 1):
        if len(paths) >= 100 and done % (len(paths) // 4) == 0:
            megabytes = psutil.Process().memory_info().rss >> 20
            quarters.append(f"{(clock() - started) / done * 1000:.0f} ms and {megabytes} MB")
    each = (clock() - started) / len(paths)
    print(f"{name}, {len(paths):,} pictures: {1 / each:.2f} a second", *quarters, sep="; ", flush=True)
    return each


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the corpus folder")
    parser.add_argument("--counts", type=int, nargs="+", default=[10, 10_000])
    parser.add_argument("--stock", type=int, default=100, help="stock is timed on the first so many")
    parser.add_argument("--tasks", nargs="+", choices=IMAGE_TASKS, default=IMAGE_TASKS)
    parser.add_argument(
        "--cpu-time", action="store_true", help="one thread and CPU seconds, on a busy machine"
    )
    arguments = parser.parse_args()
    threads, clock = (1, time.process_time) if arguments.cpu_time else (cores(), time.monotonic)
    pictures, device = pictures_in(arguments.data), choose_device(load_settings().device)
    loaders = {task: partial(_ours, task) for task in arguments.tasks} | {"stock": _stock}
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        warm_up = _write(pictures, WARM_UP[device] + 1, Path(folder))
        sets = {count: _write(pictures, count, Path(folder)) for count in arguments.counts}
        for name, load in loaders.items():
            started = clock()
            work = load(threads)
            list(work(warm_up[:3] if name == "stock" else warm_up))
            print(f"{name}: loaded and warm in {clock() - started:.1f} s on {device}, {threads} threads")
            for count, paths in sets.items():
                timed = paths[: arguments.stock] if name == "stock" else paths
                seconds[name, count] = _seconds(name, work, timed, clock)
    for (name, count), each in seconds.items():
        if name != "stock":
            print(f"{name}, {count:,} pictures: {seconds['stock', count] / each:.1f} times stock")


if __name__ == "__main__":
    main()
