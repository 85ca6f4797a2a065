"""The CPU time of `classify complaint`, start-up included, beside that of MiniLM alone on the same texts."""

import random
import resource
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from sitesift.models.complaints.written import read_written, with_slips


def complaints(count: int, sentences: int) -> list[str]:
    """Each has typos and a URL of its own, so that few words can be worked out once for all."""
    chance, texts = random.Random(0), [one.item for one in read_written()]
    return [
        f"{with_slips(' '.join(chance.sample(texts, sentences)), chance)} see pay{number}.example/in"
        for number in range(count)
    ]


def command_seconds(texts: list[str]) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with TemporaryDirectory() as home:
        command = [sys.executable, "-m", "sitesift", "--home", home, "classify", "complaint", "-"]
        subprocess.run(command, input="\n".join(texts).encode(), stdout=subprocess.DEVNULL, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    from sitesift.models.encoders import TextEncoder

    encoder = TextEncoder("cpu", 1)
    for count, sentences in ((10, 1), (10_000, 1), (10_000, 8)):
        texts = complaints(count, sentences)
        seconds, start = command_seconds(texts), time.process_time()
        minilm = len(encoder.encode(texts[:50])) / (time.process_time() - start)
        print(
            f"{count:,} of {len(' '.join(texts).split()) // count} words: {seconds:.1f} s,"
            f" {count / seconds:,.0f} a second; MiniLM {minilm:.0f} a second"
        )


if __name__ == "__main__":
    main()
