"""The errors that users are meant to read."""


class SitesiftError(Exception):
    """Bad input or a missing part. The message names the cause, and is shown without a traceback."""


class MissingPart(SitesiftError):
    """Of the installation. `command` mends it, with or without a checkout."""

    def __init__(self, cause: str, command: str) -> None:
        super().__init__(f"{cause}: run `{command}`")
        self.cause, self.command = cause, command
