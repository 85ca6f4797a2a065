"""Pages a second of analysis alone, beside the stock stack, and how far a GPU's verdicts match the CPU's."""

import io
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context
from typing import Any, Self

import numpy as np

from benchmarks.corpus import argument_parser, load_corpus
from benchmarks.illustrated import illustrate
from benchmarks.stock import stock_stack
from sitesift.models.device import Device, choose_device
from sitesift.models.modelfile import read_model
from sitesift.records import Capture, Verdict
from sitesift.settings import cores, load_settings
from sitesift.workers.analyse import BATCH

THREADS = 2
WARM_UP_BATCHES = 3
Judge = Callable[[Sequence[Capture]], list[Any]]

_judges: list[Judge] = []
"""In a worker process, its one judge."""


def load_sitesift(device: Device) -> Judge:
    from sitesift.models.analyser import Analyser
    from sitesift.models.pretrained import Pretrained

    return Analyser(read_model(), Pretrained.load(load_settings(device=device), THREADS)).judge


def load_stock(device: Device, **engine: Any) -> Judge:
    judge = stock_stack("resnet34", device, **engine)
    return lambda captures: [judge(io.BytesIO(capture.screenshot)) for capture in captures]


def _load(load: Callable[[], Judge]) -> None:
    _judges.append(load())


def _judge(pages: Sequence[Capture], batch: int) -> tuple[float, float, list[Any]]:
    started = time.monotonic()
    results = [
        one for start in range(0, len(pages), batch) for one in _judges[0](pages[start : start + batch])
    ]
    return started, time.monotonic(), results


class Crew(ExitStack):
    """Processes that each hold their own models and caches."""

    def __init__(self, load: Callable[[], Judge], processes: int, batch: int) -> None:
        super().__init__()
        self._batch = batch
        self._workers = [
            self.enter_context(ProcessPoolExecutor(1, get_context("spawn"), _load, (load,)))
            for _ in range(processes)
        ]

    def warmed(self, pages: Sequence[Capture]) -> Self:
        self.run([pages] * len(self._workers))
        return self

    def run(self, shares: Sequence[Sequence[Capture]]) -> tuple[float, list[list[Any]]]:
        """Gives each share to one process. Returns the pages a second of them all, and their results."""
        jobs = [w.submit(_judge, share, self._batch) for w, share in zip(self._workers, shares, strict=False)]
        starts, ends, results = zip(*(job.result() for job in jobs), strict=True)
        return sum(map(len, shares)) / (max(ends) - min(starts)), list(results)


def agreement(ours: Sequence[Verdict], theirs: Sequence[Verdict]) -> str:
    pairs = list(zip(ours, theirs, strict=True))
    same = [(a, b) for a, b in pairs if (a.state, a.label) == (b.state, b.label)]
    gaps = [abs((a.confidence or 0) - (b.confidence or 0)) for a, b in same]
    reviews = sum(a.needs_review == b.needs_review for a, b in pairs)
    return (
        f"of {len(pairs)} pages, {len(same)} agree in state and label and {reviews} in needs_review; "
        f"confidence differs by {np.mean(gaps):.4f} on average and {max(gaps):.4f} at most"
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--pages", type=int, default=256, help="for each process; stock gets a sixteenth")
    parser.add_argument("--processes", type=int, nargs="+", default=[1], help="how many share the device")
    arguments = parser.parse_args()
    corpus, device = load_corpus(arguments.data, arguments.cache), choose_device(load_settings().device)
    counts, batch = sorted(arguments.processes), BATCH[device]
    warm_up = illustrate(corpus, WARM_UP_BATCHES * batch, seed=0)
    # Each timing has new pages, so that no picture is in a cache.
    sets = {count: illustrate(corpus, arguments.pages, seed=count) for count in counts}

    def report(name: str, processes: int, rate: float) -> None:
        print(f"{name:<32} {processes:>2} processes {rate:7.2f} pages a second", flush=True)

    verdicts = []
    with Crew(partial(load_sitesift, device), counts[-1], batch) as crew:
        crew.warmed(warm_up)
        for count, pages in sets.items():
            rate, results = crew.run([pages] * count)
            report(f"sitesift, {device}", count, rate)
            verdicts += results[0]

    stocks = {f"stock, {device}": partial(load_stock, device)}
    if device == "cuda":
        search = {"cudnn_conv_algo_search": "HEURISTIC"}
        stocks["stock, cuda, heuristic search"] = partial(load_stock, device, provider_options=search)
    for name, load in stocks.items():
        with Crew(load, counts[-1], 1) as crew:
            crew.warmed(warm_up[:2])
            for count in sorted({counts[0], counts[-1]}):
                report(name, count, crew.run([sets[count][: max(1, arguments.pages // 16)]] * count)[0])

    if device == "cuda":
        pages, count = [page for pages in sets.values() for page in pages], max(1, cores() // THREADS)
        with Crew(partial(load_sitesift, "cpu"), count, BATCH["cpu"]) as crew:
            rate, results = crew.warmed(warm_up[:4]).run([pages[start::count] for start in range(count)])
        report("sitesift, cpu", count, rate)
        in_turn = [verdict for start in range(count) for verdict in verdicts[start::count]]
        print("GPU and CPU:", agreement(in_turn, [verdict for share in results for verdict in share]))


if __name__ == "__main__":
    main()
