"""Measures `classify image`, and builds its starters."""
