"""WARC files and saved pages, replayed to the browser with no network."""
