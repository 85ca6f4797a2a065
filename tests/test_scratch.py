"""The folder for the browser's temporary files."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from sitesift.crawler.capture.scratch import scratch_folder

HOLDER = """
import os
from sitesift.crawler.capture.scratch import scratch_folder
with scratch_folder():
    os.mkdir(os.environ["TMPDIR"] + "/profile")
    print(os.environ["TMPDIR"], flush=True)
    input()
"""


def test_a_folder_is_swept_once_its_crawler_is_dead_and_no_sooner(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "not-ours").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLDER], **pipes) as holder:
        theirs = Path(holder.stdout.readline().strip())
        with scratch_folder():
            pass
        assert (theirs / "profile").exists()
        holder.send_signal(signal.SIGKILL)
    with scratch_folder():
        assert set(tmp_path.iterdir()) == {tmp_path / "not-ours", Path(os.environ["TMPDIR"])}
    assert list(tmp_path.iterdir()) == [tmp_path / "not-ours"]
