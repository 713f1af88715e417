"""The one exception for bad input. Callers show its message and never a traceback."""


class EnvvarsError(Exception):
    """The job cannot be done. The message names the file, the line and the remedy."""
