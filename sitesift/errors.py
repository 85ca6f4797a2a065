"""The one error that users are meant to read."""


class SitesiftError(Exception):
    """Bad input or a missing part. The message names the cause, and is shown without a traceback."""
