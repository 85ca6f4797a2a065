"""A finished export in a temporary file, which many can read at once."""

import os
import tempfile
import weakref
from collections.abc import Iterator
from hashlib import sha256

from sitesift.errors import SitesiftError
from sitesift.exports.export import Export
from sitesift.exports.formats import Format

CHUNK_BYTES = 2**16


class Edition:
    def __init__(self, form: Format, export: Export, stamp: str) -> None:
        self.stamp = stamp
        digest = sha256()
        try:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as its last reader.
            weakref.finalize(self, self._file.close)
            self._file.write(form.head(export).encode())
            for line in map(str.encode, form.body(export)):
                self._file.write(line)
                digest.update(line)
            self._file.flush()
        except OSError as error:
            raise SitesiftError(f"cannot write the list to a temporary file: {error.strerror}") from None
        self.digest = digest.hexdigest()
        """Of the entries, without the head."""
        self.size = self._file.tell()
        self.report = export.report()

    def chunks(self) -> Iterator[bytes]:
        for start in range(0, self.size, CHUNK_BYTES):
            yield os.pread(self._file.fileno(), CHUNK_BYTES, start)
