"""Prints a row for each limit and each awkward input. Exits 1 if one does not hold."""

import argparse
import sys

from benchmarks.limits import archives, commands, files, learning
from benchmarks.limits.trial import Result, Trial, attempt

TRIALS = (*files.TRIALS, *archives.TRIALS, *learning.TRIALS, *commands.TRIALS)
LOWERED, FULL_LEEWAY = 16, 4
# Four times the input would cost 16 times as much if the cost were quadratic. Small costs are mostly noise.
MAX_GROWTH, NOISE_SECONDS, NOISE_MEGABYTES = 8, 0.05, 16


def _cost(result: Result) -> str:
    return f"{result.seconds:.2f} s, {result.megabytes:.0f} MB"


def row_for(trial: Trial, full: bool) -> tuple[list[str], bool]:
    size = trial.size // LOWERED if trial.costly and not full else trial.size
    leeway = FULL_LEEWAY if trial.costly and full else 1
    quarter, whole = (attempt(trial, each, size, leeway) for each in (size // 4, size))
    past = attempt(trial, size + 1, size, leeway) if trial.is_limit else whole
    growth = max(
        whole.seconds / max(quarter.seconds, NOISE_SECONDS),
        whole.megabytes / max(quarter.megabytes, NOISE_MEGABYTES),
    )
    faults = {
        "crashed": quarter.failed or whole.failed or past.failed,
        "refused at the limit": trial.is_limit and whole.refusal,
        "taken past the limit": trial.is_limit and not past.refusal,
        "grows too fast": growth > MAX_GROWTH,
    }
    fault = ", ".join(name for name, found in faults.items() if found)
    return [
        trial.name,
        f"{size:,}" + " (lowered)" * (size != trial.size),
        _cost(whole),
        f"{growth:.1f}",
        _cost(past) if trial.is_limit else "",
        (whole.refusal or past.refusal or "")[:100],
        fault.upper() or "holds",
    ], not fault


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose name has one of these")
    parser.add_argument("--full", action="store_true", help="lower no limit; needs 8 GB of memory")
    options = parser.parse_args()
    print(
        "| input | size | cost | growth | cost, one past | answer | verdict |\n" + "|---" * 7 + "|",
        flush=True,
    )
    sound = True
    for trial in TRIALS:
        if any(word in trial.name for word in options.words or [""]):
            cells, holds = row_for(trial, options.full)
            print(f"| {' | '.join(cells)} |", flush=True)
            sound = sound and holds
    sys.exit(not sound)


if __name__ == "__main__":
    main()
