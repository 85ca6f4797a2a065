"""Reading a file that may be gzipped, from any offset of its plain content."""

import atexit
import io
import shutil
import tempfile
import threading
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from sitesift.filekinds import GZIP

_BLOCK = 64 * 1024
_MAX_SKIP = 1024 * 1024
_MAX_COPIES = 32
_COPIES: dict[PlainFile, IO[bytes]] = {}
_UNPACKING = threading.Lock()


class _Members(io.RawIOBase):
    """Inflates gzip members one after another and, unlike the gzip module, tells where each begins."""

    def __init__(self, file: IO[bytes], starts: list[tuple[int, int]]) -> None:
        self._file = file
        self._starts = starts
        self._member = zlib.decompressobj(wbits=31)
        self._input = b""
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            self._input = self._input or self._file.read(_BLOCK)
            if self._member.eof:
                if not self._input:
                    return 0
                self._input = self._input.lstrip(b"\0")  # Padding between members is legal.
                if not self._input:
                    continue
                self._starts.append((self._position, self._file.tell() - len(self._input)))
                self._member = zlib.decompressobj(wbits=31)
            try:
                data = self._member.decompress(self._input, len(buffer))
            except zlib.error as error:
                raise OSError("its gzip data is damaged") from error
            if not (data or self._input):
                raise OSError("it is cut off")
            self._input = self._member.unused_data or self._member.unconsumed_tail
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class PlainFile:
    """Picklable. `read_through` finds the gzip members, so that `open_at` can start from the nearest."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._starts = [(0, 0)]
        """Where each member begins: in the plain content, and in the file."""

    @contextmanager
    def read_through(self) -> Iterator[IO[bytes]]:
        self._starts = [(0, 0)]
        with self.path.open("rb") as file:
            yield io.BufferedReader(_Members(file, self._starts)) if _is_gzip(file) else file

    @contextmanager
    def open_at(self, offset: int) -> Iterator[IO[bytes]]:
        plain, packed = self._starts[bisect_right(self._starts, offset, key=lambda start: start[0]) - 1]
        with self.path.open("rb") as file:
            if not _is_gzip(file):
                file.seek(offset)
                yield file
            elif offset - plain <= _MAX_SKIP:
                file.seek(packed)
                stream = io.BufferedReader(_Members(file, []))
                stream.read(offset - plain)
                yield stream
            else:
                with _UNPACKING:
                    copy = self._unpacked(file)
                    copy.seek(offset)
                    yield copy

    def _unpacked(self, file: IO[bytes]) -> IO[bytes]:
        """A file gzipped as a whole would otherwise be inflated from its start for every record."""
        if self not in _COPIES:
            if len(_COPIES) >= _MAX_COPIES:
                _COPIES.pop(next(iter(_COPIES))).close()
            _COPIES[self] = copy = tempfile.TemporaryFile()  # noqa: SIM115
            atexit.register(copy.close)
            with suppress(OSError):  # What precedes the damage is still good.
                shutil.copyfileobj(_Members(file, []), copy)
        return _COPIES[self]


def _is_gzip(file: io.BufferedReader) -> bool:
    return file.peek(2)[:2] in (GZIP, GZIP[:1])  # It may be cut off even there.
