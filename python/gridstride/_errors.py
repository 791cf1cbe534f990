"""An exception for each of the library's statuses."""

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
    """A file cannot be read or written, or is not what it should be."""


class UnavailableError(Error):
    """There is no such device, driver or compiler here. The message says how to get it."""


class UnsupportedError(Error):
    """This device cannot do that."""


class DeviceError(Error):
    """The driver or a kernel failed."""


# DLPack wants a BufferError for whatever cannot be exchanged. Each is also the error that the same
# fault is anywhere else.


class ExchangeTypeError(DTypeError, BufferError):
    """DLPack gave a type, or an object, that Gridstride cannot take."""


class ExchangeValueError(InvalidError, ShapeError, BufferError):
    """An array's layout cannot be exchanged, or not without a copy that was forbidden."""


class ExchangeDeviceError(UnsupportedError, UnavailableError, BufferError):
    """An array is on, or is wanted on, a device that Gridstride cannot reach."""


@contextlib.contextmanager
def exchanging() -> Iterator[None]:
    """Makes the library's refusals BufferErrors too."""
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
