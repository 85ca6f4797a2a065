"""Times `scan` beside the stock stack and the bare browser; see docs/performance.md."""
