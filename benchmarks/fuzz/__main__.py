"""Fuzzes each parser in turn with atheris, and prints a row for each. Exits 1 if it finds anything."""

import argparse
import multiprocessing
import os
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["sitesift", "python_socks", "warcio"]):
    from benchmarks.fuzz.targets import TARGETS

SLOW_SECONDS = 20


def fuzz(name: str, seconds: float, seed: int, folder: Path) -> None:
    """Counts CPU seconds, so that a busy machine gets as many runs."""
    (corpus := folder / "corpus").mkdir()
    for number, data in enumerate(TARGETS[name].seeds):
        (corpus / str(number)).write_bytes(data)
    os.dup2(os.open(folder / "log", os.O_WRONLY | os.O_CREAT), sys.stderr.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    runs = 0

    def run(data: bytes) -> None:
        nonlocal runs
        runs += 1
        if time.process_time() > seconds:
            print(f"#{runs}\tDONE", flush=True)
            os._exit(0)
        try:
            TARGETS[name].run(data, folder / "input")
        except Exception:
            (folder / "finding").write_bytes(data)
            print(f"#{runs}\tFOUND", flush=True)
            raise

    flags = {"seed": seed, "timeout": SLOW_SECONDS, "artifact_prefix": f"{folder}/", "print_final_stats": 1}
    atheris.Setup([name, str(corpus), *(f"-{flag}={value}" for flag, value in flags.items())], run)
    atheris.Fuzz()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", choices=TARGETS, help="all, unless some are named")
    parser.add_argument("--seconds", type=float, default=15, help="of CPU time for each (default: 15)")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    found = False
    print("| parser | runs | finding |\n|---|---|---|", flush=True)
    for name in options.targets or TARGETS:
        folder = Path(tempfile.mkdtemp(prefix=f"sitesift-fuzz-{name}-"))
        child = multiprocessing.get_context("fork").Process(
            target=fuzz, args=(name, options.seconds, options.seed, folder)
        )
        child.start()
        child.join()
        runs = re.findall(r"(?m)(?:^#|executed_units: )(\d+)", (folder / "log").read_text(errors="replace"))
        finding = f"see the log and the input in {folder}" if child.exitcode else "none"
        print(f"| {name} | {int(runs[-1]) if runs else 0:,} | {finding} |", flush=True)
        found = found or bool(child.exitcode)
        if not child.exitcode:
            shutil.rmtree(folder)
    sys.exit(found)


main()
