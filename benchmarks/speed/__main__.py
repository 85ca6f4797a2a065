"""Times the stock stack, the bare browser, `scan` and a cluster, one after another on the same cores."""

import argparse
from pathlib import Path

from benchmarks.speed import contenders, report
from benchmarks.speed.pages import compose
from benchmarks.speed.sites import serving
from sitesift.settings import cores

PARTS = ("stock", "ceiling", "scan", "cluster", "realistic")
RATIOS = (("scan", "stock"), ("scan", "ceiling"), ("cluster", "scan"))
SPLITS = {"tuning": "train", "second": "test"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the corpus folder")
    parser.add_argument("--set", choices=SPLITS, default="second", help="tune on the tuning set alone")
    parser.add_argument(
        "--pages", type=int, default=200, help="5000, with `--only scan`, shows if memory grows"
    )
    parser.add_argument("--stock-pages", type=int, help="time stock on only the first so many")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    return parser.parse_args()


def main() -> None:
    given = parse_arguments()
    pages = compose(given.data, SPLITS[given.set], given.pages + 2)
    report.say("", f"{given.pages} pages of the {given.set} set, on {cores()} cores")
    rates: dict[str, float] = {}

    def race(name: str, contender: contenders.Contender, count: int | None = None) -> None:
        one, many = contender([single]), contender(listed[:count])
        rates[name] = report.speed(name, one, many)
        report.memory(many)
        if many.rows:
            report.labels(many)

    with serving(given.data, pages) as (*listed, single, warm_up):
        for name, count in (("stock", given.stock_pages), ("ceiling", None), ("scan", None)):
            if name in given.only:
                contender = getattr(contenders, name)
                contender([warm_up])  # Else the first lap alone would read the libraries from disk.
                race(name, contender, count)
        if "cluster" in given.only:
            with contenders.cluster([warm_up]) as contender:
                race("cluster", contender)
    if "realistic" in given.only:
        with serving(given.data, pages[: given.pages], realistic=True) as sites:
            lap = contenders.scan(sites)
        report.waiting(lap)
        report.memory(lap)
        report.labels(lap)
    for ours, theirs in RATIOS:
        if ours in rates and theirs in rates:
            report.say("ratio", f"{ours} is {rates[ours] / rates[theirs]:.2f} times {theirs}")


if __name__ == "__main__":
    main()
