"""The error for a case that no proof covers."""


class NotCoveredError(ValueError):
    """The inputs are valid, but dpscope has no proof of what was asked about them.

    Pages and exports catch it, and read "Not covered" with its message as the reason.
    """
