"""The error that users see."""


class UserError(Exception):
    """A fault in the user's input or set-up. Commands print it without a traceback.

    The message gives the place (``file:line``), the cause and the remedy.
    """


class MissingTool(UserError):
    """The input may be sound, but a program that reads it is not installed."""
