"""Errors whose message is written for the user and shown without a traceback."""


class ForgeryError(Exception):
    """Base of every error that the project raises on purpose."""


class UsageError(ForgeryError):
    """The call itself is wrong; commands exit with status 2."""


class PictureError(ForgeryError):
    """A picture cannot be read or analysed."""


class CheckpointError(ForgeryError):
    """A model cannot be found or loaded."""


class DataError(ForgeryError):
    """A data set or a folder of photos cannot be used as it is."""


class HubError(ForgeryError):
    """The Hugging Face Hub cannot be reached, or refuses."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class RecordError(ForgeryError):
    """A benchmark result cannot be read."""


def cause(error: Exception) -> str:
    """The error's message without the path that an OSError adds, as it may go into a shared record."""
    return getattr(error, "strerror", None) or str(error)
