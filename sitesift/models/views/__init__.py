"""The three views of a page. fusion.py joins what they see."""
