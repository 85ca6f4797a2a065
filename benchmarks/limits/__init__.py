"""Tries the limits of docs/limits.md, and inputs that are built to be slow, under caps on memory and time."""
