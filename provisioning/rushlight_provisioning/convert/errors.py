"""The converter's one error."""


class ConversionError(Exception):
    """A checkpoint or bundle cannot be used. The message names the cause, and is fit to show to a user."""
