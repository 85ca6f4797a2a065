"""Whatever workers do, and in whatever order, the running counts equal the real ones."""

from collections import Counter
from datetime import timedelta

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from queueing import DEAD, GAMBLING, NORMAL, PAGE, queue_fixture, urls  # noqa: F401
from sqlalchemy import text

from sitesift.db import leases
from sitesift.db.status import read_status
from sitesift.db.tables import metadata
from sitesift.db.tallies import Stage

REAL_COUNTS = """
    SELECT list, CASE stage WHEN 'replay' THEN 'capture' ELSE stage END FROM jobs
    UNION ALL SELECT list, coalesce(label, state) FROM labelled_sites"""
ONE_CURRENT_VERDICT = "SELECT count(*) FILTER (WHERE is_current) FROM verdicts GROUP BY site_id"


class Workers(RuleBasedStateMachine):
    def __init__(self, queue):
        super().__init__()
        self.queue, self.claimed = queue, []
        for table in reversed(metadata.sorted_tables):
            queue.do(lambda connection, table=table: connection.execute(table.delete()))
        queue.add(*urls(3))

    @rule(
        chosen=st.lists(st.sampled_from(urls(3)), min_size=1, unique=True),
        archive=st.sampled_from(["", "first", "second"]),
        name=st.sampled_from(["list", "other"]),
        max_age=st.sampled_from([timedelta(0), timedelta(days=1)]),
    )
    def add(self, chosen, **order):
        self.queue.add(*chosen, **order)

    @rule()
    def claim(self):
        for stage in (Stage.CAPTURE, Stage.REPLAY, Stage.ANALYSE):
            self.claimed += [(stage, job) for job in self.queue.claim(3, stage)]

    @precondition(lambda self: self.claimed)
    @rule(
        ends=st.lists(st.sampled_from([(PAGE, NORMAL), (PAGE, GAMBLING), (DEAD, NORMAL), None]), min_size=3)
    )
    def end_some_whose_tokens_may_be_stale(self, ends):
        for end in ends[: len(self.claimed)]:
            stage, job = self.claimed.pop()
            if end is None:
                self.queue.do(leases.give_back, job, 0, failed=True)
            elif stage is Stage.ANALYSE:
                self.queue.finish(job, end[1])
            else:
                self.queue.store(job, end[0])

    @rule()
    def let_leases_run_out(self):
        self.queue.now += leases.LEASE_SECONDS + 1
        self.queue.do(leases.sweep)

    @invariant()
    def counts_agree(self):
        with self.queue.engine.connect() as connection:
            tallied = Counter()
            for row in read_status(connection).lists:
                counts = {"capture": row.to_capture, "analyse": row.to_analyse, **row.results}
                tallied.update({(row.list, what): count for what, count in counts.items()})
            assert tallied == Counter(map(tuple, connection.execute(text(REAL_COUNTS))))
            assert set(connection.scalars(text(ONE_CURRENT_VERDICT))) <= {1}


def test_tallies_equal_real_counts(queue):
    seeded = settings(
        max_examples=15,
        stateful_step_count=30,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Workers(queue), settings=seeded)
