"""Replaces a file in one step, so that a resolver never loads half a list."""

import os
import secrets
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sitesift.errors import SitesiftError


def write_file(path: Path, parts: Iterable[bytes]) -> None:
    try:
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            with path.open("wb") as stream:
                stream.writelines(parts)
        else:
            _replace(path.resolve(), parts)
    except OSError as error:
        raise SitesiftError(f"cannot write {path}: {error.strerror}") from None


def _replace(path: Path, parts: Iterable[bytes]) -> None:
    # dnsmasq loads every file of a folder, except those whose names start with a dot.
    draft = path.with_name(f".sitesift-{secrets.token_hex(6)}")
    try:
        with draft.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, draft)
                with suppress(PermissionError):
                    os.chown(draft, path.stat().st_uid, path.stat().st_gid)
            stream.writelines(parts)
            stream.flush()
            os.fsync(stream)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
