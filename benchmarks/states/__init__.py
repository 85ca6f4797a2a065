"""Measures and rebuilds the head that tells notices from sites."""
