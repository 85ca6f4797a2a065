"""The one place where users' files are opened, and their text becomes lines."""

import io
import re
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
STANDARD_INPUT = "-"

_SAMPLE_BYTES = 1 << 20
_PIECE_BYTES = 1024
# Long runs of ASCII would drown a few other letters. They go in fours, which keeps UTF-16 and UTF-32 aligned.
_ASCII_RUN = re.compile(rb"(?<=[\t-~]{8})(?:[\t-~]{4})+(?=[\t-~]{8})")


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
    refuse_unless_text(stream, name)
    encoding = _encoding_of(stream, name)
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding, newline=None)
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


def _encoding_of(stream: BinaryIO, name: str) -> str:
    import chardet  # Most commands read no file.

    sample = _sample(stream)
    encoding = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(sample) + 1,
        prefer_superset=True,
        no_match_encoding=None,
    )["encoding"]
    if encoding is None:
        raise SitesiftError(f"{name} is binary data, or text in an unknown encoding; save it as UTF-8 text")
    return encoding


def _sample(stream: BinaryIO) -> bytes:
    """The pieces that say something of the encoding, however late in the file they come."""
    stream.seek(0)
    sample = bytearray()
    while len(sample) < _SAMPLE_BYTES and (piece := stream.read(_PIECE_BYTES)):
        if piece.isascii() and b"\0" not in piece:
            continue
        sample += piece
        # Stop between characters: after a byte that no multibyte sequence holds, on a UTF-32 boundary.
        while sample[-1] >= ord("0") and len(sample) < MAX_LINE_LENGTH and (more := stream.read(4)):
            sample += more
    return _ASCII_RUN.sub(b"", sample)
