"""The CPU time of every command but a live scan, and of the console, from a small job to a large one."""
