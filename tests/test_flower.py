"""Flower on a real broker, with a real worker."""

import os
import re
import signal
import subprocess
import sys

import pytest
from watching import PASSWORD, fetch, start_server, until

from sitesift.settings import load_settings
from sitesift.workers.broker import call_workers, celery_app

WORKER = """
from sitesift.settings import load_settings
from sitesift.workers.broker import celery_app, task_of

app = celery_app(load_settings())
@app.task(name=task_of("analyse"))
def stint():
    return 7
app.WorkController(hostname="w@node", queues=["analyse"], pool_cls="solo", without_mingle=True).start()
"""


@pytest.fixture
def worker(redis_server):
    with subprocess.Popen([sys.executable, "-c", WORKER]) as process:
        yield process
        process.kill()


@pytest.mark.parametrize(
    ("given", "missing"),
    [
        ({"SITESIFT_CONSOLE_PASSWORD": PASSWORD}, "SITESIFT_BROKER_URL"),
        ({"SITESIFT_BROKER_URL": "redis://127.0.0.1:0"}, "SITESIFT_CONSOLE_PASSWORD"),
    ],
)
def test_it_needs_a_broker_and_a_password(sitesift, given, missing):
    result = sitesift("flower", "--port=0", env=os.environ | given)
    assert (result.returncode, missing in result.stderr) == (1, True)


def test_it_shows_workers_but_no_secret_and_controls_nothing(
    redis_server, worker, start_sitesift, monkeypatch
):
    monkeypatch.setenv("SITESIFT_CONSOLE_PASSWORD", PASSWORD)
    process, address = start_server(start_sitesift, "flower")

    def page(path, method="GET"):
        return fetch(address + path, PASSWORD, method=method)

    assert fetch(address + "healthcheck").status == 200
    for path in ("", "metrics", "api/workers", "broker", "static/js/flower.js", "nowhere"):
        assert {fetch(address + path, wrong).status for wrong in (None, "wrong", "wröng")} == {401}
    assert fetch(address + "api/worker/shutdown/w@node", method="POST").status == 401

    until(lambda: '"w@node"' in page("api/workers?refresh=1&workername=w@node").text)
    call_workers(celery_app(load_settings()), "analyse", 1)
    until(lambda: "SUCCESS" in page("api/tasks").text)
    task = re.search(r'"uuid": "(.+?)"', page("api/tasks").text)[1]
    for path in ("", "worker/w@node", "api/workers", "broker", "tasks", f"task/{task}", "metrics"):
        answer = page(path)
        assert answer.status == 200, path
        assert redis_server.password not in answer.text, path

    for path in ("api/worker/shutdown/w@node", "api/task/send-task/sitesift.analyse"):
        assert page(path, "POST").status == 403
    assert worker.poll() is None

    process.send_signal(signal.SIGTERM)
    log = process.communicate()[1]
    assert process.returncode == 130
    assert not any(unwanted in log for unwanted in (PASSWORD, redis_server.password, "Traceback"))
