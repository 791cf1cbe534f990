"""Arrays of more than 2^32 elements, against closed forms."""

import numpy as np
import pytest
from binding import I64, Stream, call, longs, make_arg
from cases import FULL

N = 2**32 + 2**20


@pytest.fixture(params=["cpu", "cuda"])
def big(request):
    if request.param == "cuda":
        return request.getfixturevalue("real_gpu")
    if not FULL:
        pytest.skip("needs 9 GB; make test-full runs it")
    return Stream("cpu")


def test_past_2_to_the_32(big):
    s, x, y = big, big.create((N,), "u1"), big.create((N,), "u1")
    picks = np.array([0, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**32 + 77, N - 1])

    def at(array):
        return [int(array.view("index", 0, I64(int(k))).get()) for k in picks]

    s.map(x, "i % 251", {})
    assert at(x) == list(picks % 251)
    totals = (picks + 1) // 251 * (250 * 251 // 2) + (picks + 1) % 251 * (
        (picks + 1) % 251 - 1
    ) // 2
    assert s.to_host(x, "sum", "u8") == totals[-1]
    assert at(s.scan(y, x, "sum")) == list(totals % 256)
    assert at(s.copy(y, x.slice(0, step=-1))) == list((N - 1 - picks) % 251)

    grid = x.view("reshape", 2, longs([N // 4096, 4096]))
    rows, columns = np.arange(N // 4096), np.arange(4096)
    down = s.reduce(s.create((4096,), "u8"), grid, "sum", 0).get()
    along = s.reduce(s.create((N // 4096,), "u8"), grid, "sum", 1).get()
    assert down[4095] == ((rows * 4096 + 4095) % 251).sum() and down.sum() == totals[-1]
    assert along[-1] == ((N - 4096 + columns) % 251).sum() and along.sum() == totals[-1]

    s.parallel_for(N, "if (i == n) x[i] = 255;", dict(x=x, n=2**32 + 77))
    assert s.to_host(x, "argmax", "i8") == 2**32 + 77
    call("iota", s, y, make_arg(None, 0.0), make_arg(None, 2.0**-25))
    assert at(y) == list(picks >> 25)
    s.random("integers", y, 9, 0, 255)
    tail = s.random("integers", s.create((99,), "u1"), 9, 0, 255, offset=N - 99)
    assert (y.slice(0, -99).get() == tail.get()).all()
