class ExplainedError(Exception):
    """Trying again won't help. The message says why, in words for the user."""
