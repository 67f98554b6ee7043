"""These errors are failures that the user can mend. Each message is fit to show as it is."""


class LookalikeError(Exception):
    """This is the base of every expected failure."""


class InvalidInputError(LookalikeError):
    """The input makes no sense."""


class UnreadablePictureError(InvalidInputError):
    """The file is empty, damaged or no picture."""


class NothingToDescribeError(InvalidInputError):
    """The picture holds nothing that this method can describe."""


class OwnerOnlyError(InvalidInputError, AttributeError):
    """A visitor's engine was asked for something that only the owner's has."""


class TooLargeError(LookalikeError):
    """The input is past a stated limit."""


class NotFoundError(LookalikeError):
    """There is no such collection, picture, search or job."""


class ConflictError(LookalikeError):
    """The request is sound, but doesn't fit the present state."""


class UnavailableError(LookalikeError):
    """Something that Lookalike depends on, such as a model or a download, can't be had."""


class TryLaterError(UnavailableError):
    """The cause, such as an unfinished upload, is expected to pass. Jobs wait for it."""


class OfflineError(TryLaterError):
    """A file's drive is away."""


class StorageError(LookalikeError):
    """The database is misconfigured or damaged, and waiting won't mend it."""


class MethodError(UnavailableError):
    """A method has a bug, which is no fault of the picture."""
