"""Blocklists, data and evidence, and the rules that keep a blocklist safe to deploy."""
