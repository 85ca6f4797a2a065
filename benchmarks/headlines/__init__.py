"""Builds and measures the headline classifier; see docs/headlines.md."""
