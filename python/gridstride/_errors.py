"""The package's exceptions. Each status of the C library maps to one of them."""

import contextlib
from collections.abc import Iterator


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
    """A file cannot be read or written, is damaged, or is in a format that is not supported."""


class UnavailableError(Error):
    """There is no such device, driver or compiler here. The message says how to get it."""


class UnsupportedError(Error):
    """The device does not support the operation."""


class DeviceError(Error):
    """The driver or a kernel failed."""


# DLPack requires a BufferError for anything that cannot be exchanged. Each of these classes also
# derives from the error that the same problem raises elsewhere.


class ExchangeTypeError(DTypeError, BufferError):
    """DLPack gave a type, or an object, that Gridstride cannot take."""


class ExchangeValueError(InvalidError, ShapeError, BufferError):
    """An array's layout cannot be exchanged, or needs a copy that was forbidden."""


class ExchangeDeviceError(UnsupportedError, UnavailableError, BufferError):
    """An array is on, or is wanted on, a device that Gridstride cannot reach."""


@contextlib.contextmanager
def exchanging() -> Iterator[None]:
    """Within this block, errors about types, layouts and devices are also BufferErrors."""
    try:
        yield
    except BufferError:
        raise
    except DTypeError as error:
        raise ExchangeTypeError(*error.args) from None
    except (InvalidError, ShapeError) as error:
        raise ExchangeValueError(*error.args) from None
    except (UnsupportedError, UnavailableError) as error:
        raise ExchangeDeviceError(*error.args) from None


# By the value of gs_status.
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
    """The exception class for a gs_status. The extension calls this."""
    return _BY_STATUS.get(status, Error)
