"""The one place where users' files are opened, and their text becomes lines."""

import io
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from sitesift.errors import SitesiftError
from sitesift.filekinds import copy_within, refuse_unless_text, unpacked

MAX_LINE_LENGTH = 1 << 24
MAX_PIPED_BYTES = 1 << 30
SAMPLE_BYTES = 16 << 20
STANDARD_INPUT = "-"


def path_in(source: str, written: str) -> Path:
    """A path that a file gives: it starts from that file's folder, and may be written as on Windows."""
    folder = Path.cwd() if source == STANDARD_INPUT else Path(source).absolute().parent
    return folder / written.replace("\\", "/")


def name_of(argument: str) -> str:
    if argument == STANDARD_INPUT:
        return "standard input"
    return Path(argument).absolute().name.encode(errors="replace").decode()


@contextmanager
def open_input(argument: str) -> Iterator[BinaryIO]:
    """A file, a pipe or standard input, gzipped or not, as a stream that can be read twice."""
    with ExitStack() as stack:
        try:
            stream = (
                sys.stdin.buffer
                if argument == STANDARD_INPUT
                else stack.enter_context(Path(argument).open("rb"))
            )
            if argument == STANDARD_INPUT or not stream.seekable():
                spool = stack.enter_context(tempfile.TemporaryFile())
                if not copy_within(MAX_PIPED_BYTES, stream, spool):
                    raise SitesiftError(
                        f"more than {MAX_PIPED_BYTES >> 30} GiB came through the pipe; give it as a file"
                    )
                stream = spool
            stream = stack.enter_context(unpacked(stream, name_of(argument)))
        except OSError as error:
            raise SitesiftError(f"cannot read {argument}: {error.strerror}") from error
        yield stream


def read_lines(stream: BinaryIO, name: str) -> Iterator[str]:
    """The lines of a seekable stream from its start, without their endings. The stream stays open."""
    import chardet  # Most commands read no file.

    refuse_unless_text(stream, name)
    encoding = chardet.detect(
        stream.read(SAMPLE_BYTES + 1),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=SAMPLE_BYTES,
        no_match_encoding=None,
    )["encoding"]
    if encoding is None:
        raise SitesiftError(f"{name} is binary data, or text in an unknown encoding; save it as UTF-8 text")
    stream.seek(0)
    # ASCII is part of UTF-8, and the file may go on past the sample.
    text = io.TextIOWrapper(stream, encoding.replace("ascii", "utf-8"), newline=None)
    number = 0
    try:
        while line := text.readline(MAX_LINE_LENGTH + 1):
            number += 1
            line = line.removesuffix("\n")
            if len(line) > MAX_LINE_LENGTH:
                raise SitesiftError(f"{name}: line {number} is longer than {MAX_LINE_LENGTH:,} characters")
            # Files that were joined together have a byte-order mark at the start of each part.
            yield line.removeprefix("\ufeff")
    except UnicodeError as error:
        raise SitesiftError(
            f"{name} stops being {text.encoding} text somewhere after line {number}; save it as UTF-8"
        ) from error
    finally:
        if not stream.closed:
            text.detach()


def filled_lines(stream: BinaryIO, name: str) -> Iterator[tuple[int, str]]:
    """Those that are not blank, each after its number."""
    return (line for line in enumerate(read_lines(stream, name), 1) if line[1].strip())
