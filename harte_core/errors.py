"""What the library raises for input that its caller can mend."""


class HarteError(Exception):
    """A fault in a file, setting or model. The message names the cause and is fit for a user."""


class DamagedModelError(HarteError):
    """A model folder that is incomplete, altered, or of a format that this release cannot read."""
