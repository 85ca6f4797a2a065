"""Nodes that share PostgreSQL and Redis, and nothing else."""

import json
import os
import time

import pytest
from exporting import HACKED
from queueing import Queue, urls

from benchmarks.cluster import new_cluster
from benchmarks.faults import mirrors, run_drill
from sitesift.demo.server import serve_sites

on_postgresql = pytest.mark.parametrize("database", ["postgresql"], indirect=True)
SAME = ("state", "label", "needs_review", "tampered", "title", "reasons", "findings", "model")


@pytest.mark.timeout(600)
def test_a_cluster_outlasts_its_faults_and_agrees_with_an_embedded_scan(sitesift):
    with serve_sites() as sites, new_cluster() as cluster:
        pages = mirrors(sites, 56)
        _, rows = run_drill(cluster, pages, extended=False)
        alone = sitesift("scan", *pages[:8], "--allow-address=127.0.0.1", "--format=jsonl")
        counts = cluster.sql("SELECT url, count(*), bool_and(is_current) FROM verdict_history GROUP BY url")
        queue = cluster.sql("SELECT to_capture, to_analyse, done FROM queue_status")
        logs = "".join(log.read_text() for log in cluster.folder.glob("*.log"))
        assert not any(server.password in logs for server in (cluster.postgres, cluster.redis))
        assert not any((cluster.folder / name).exists() for name in ("first", "second", "scan"))

    assert [row["url"] for row in rows] == pages
    assert (sorted(counts), queue) == ([(url, 1, True) for url in sorted(pages)], [(0, 0, 56)])

    embedded = [json.loads(line) for line in alone.stdout.splitlines()]
    for row, expected in zip(rows, embedded * 7, strict=True):
        assert [row[name] for name in SAME] == [expected[name] for name in SAME]
        assert row["confidence"] == pytest.approx(expected["confidence"], abs=0.01)
    events = [json.loads(line) for line in logs.splitlines()]
    assert {"started", "captured", "judged"} <= {event["message"] for event in events}


@on_postgresql
def test_a_scan_waits_for_the_cluster_and_says_so(engine, redis_server, start_sitesift):
    scan = start_sitesift("scan", *urls(1), "--deadline=5")
    said = [scan.stderr.readline() for _ in range(3)]
    assert "--deadline is a flag of `sitesift worker`" in said[0]
    assert "the cluster has no live crawl worker" in said[2]
    queue = Queue(engine)
    time.sleep(0.5)
    assert queue.sql("SELECT id FROM workers") == []
    queue.store(*queue.claim())
    queue.finish(*queue.claim(stage="analyse"))
    output, _ = scan.communicate(timeout=60)
    assert (scan.returncode, "normal" in output) == (0, True)


@on_postgresql
def test_a_scan_waits_for_what_it_discovers_in_the_cluster(engine, redis_server, start_sitesift):
    scan, queue = start_sitesift("scan", *urls(1), "--discover=1", "--format=jsonl"), Queue(engine)
    while scan.poll() is None:
        for job in queue.claim():
            queue.store(job)
            queue.finish(*queue.claim(stage="analyse"), HACKED)
        time.sleep(0.05)
    assert [json.loads(line)["url"] for line in scan.stdout] == [*urls(1), "https://x.example/"]


@on_postgresql
def test_a_scan_does_not_hand_its_urls_to_workers_that_lack_its_proxy(engine, redis_server, sitesift):
    refused = sitesift("scan", *urls(1), "--proxy=http://127.0.0.1:9")
    assert (refused.returncode, "--proxy is a flag of `sitesift worker`" in refused.stderr) == (1, True)
    assert Queue(engine).sql("SELECT id FROM jobs") == []


def test_a_broker_needs_postgresql(redis_server, sitesift):
    refused = sitesift("worker")
    assert (refused.returncode, "set SITESIFT_DATABASE_URL too" in refused.stderr) == (1, True)


@on_postgresql
def test_a_wrong_broker_password_is_named_but_not_shown(database, redis_server, monkeypatch, sitesift):
    monkeypatch.setenv("SITESIFT_BROKER_URL", redis_server.url().replace("@", "-wrong@"))
    refused = sitesift("worker")
    assert (
        f"cannot use the broker 127.0.0.1:{redis_server.port}/0: invalid username-password" in refused.stderr
    )
    assert (refused.returncode, redis_server.password in refused.stderr) == (1, False)


@on_postgresql
def test_a_node_that_cannot_use_its_gpu_says_so_and_stops(engine, redis_server, sitesift):
    queue = Queue(engine)
    queue.add(*urls(1))
    queue.store(*queue.claim())
    no_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": "", "SITESIFT_LOG_FORMAT": "json"}
    refused = sitesift("worker", "--role=analyse", "--device=cuda", env=no_gpu)
    last = json.loads(refused.stderr.splitlines()[-1])
    assert (refused.returncode, last["level"], "no usable GPU" in last["message"]) == (1, "error", True)
    assert queue.sql("SELECT crashes, token FROM jobs") == [(0, None)]
    assert sitesift("worker", "--check").returncode == 1
