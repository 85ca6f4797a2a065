"""Invented sites for `sitesift demo`, and their server."""
