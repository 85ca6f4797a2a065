"""Fits a Model to labelled examples. Nothing here is imported by a scan."""
