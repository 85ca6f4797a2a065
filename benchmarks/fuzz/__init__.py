"""Feeds our parsers damaged input. Each must give a sound result, or an error that was written for the user."""
