"""One visit in the browser. Start at visit.py."""
