"""Finds the marks of a break-in, and tells a victim from an operator; see docs/hacked-sites.md."""
