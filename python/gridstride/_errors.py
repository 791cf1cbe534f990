"""An exception for each of the library's statuses."""


class Error(Exception):
    """The library refused a call, or its work failed. The message is the library's."""


class InvalidError(Error, ValueError):
    """A bad argument, or one past a limit."""


class ShapeError(Error, ValueError):
    """Shapes or sizes that do not fit together."""


class DTypeError(Error, TypeError):
    """Types that do not fit together."""


class CompileError(Error):
    """An expression or a kernel's source is wrong. The message points into its text."""


class OutOfMemoryError(Error, MemoryError):
    """No memory is left. The device stays usable."""


class FileError(Error, OSError):
    """A file cannot be read or written, or is not what it should be."""


class UnavailableError(Error):
    """There is no such device, driver or compiler here. The message says how to get it."""


class UnsupportedError(Error):
    """This device cannot do that."""


class DeviceError(Error):
    """The driver or a kernel failed."""


_BY_STATUS: dict[int, type[Error]] = {
    1: InvalidError,
    2: ShapeError,
    3: DTypeError,
    4: CompileError,
    5: OutOfMemoryError,
    6: FileError,
    7: FileError,
    8: UnavailableError,
    9: UnsupportedError,
    10: DeviceError,
}


def of_status(status: int) -> type[Error]:
    """The extension calls this."""
    return _BY_STATUS.get(status, Error)
