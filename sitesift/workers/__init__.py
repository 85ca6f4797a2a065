"""The stages of a scan, and the processes that run them."""
