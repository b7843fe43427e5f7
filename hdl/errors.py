"""The error that users see."""


class NeuroswitchError(Exception):
    """A failure that the user can act on. Its message names the cause and the fix."""
