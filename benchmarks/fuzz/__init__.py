"""Feeds our parsers damaged input. Each must give a sound result, or an error of our own."""
