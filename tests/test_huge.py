"""Arrays of more than 2^32 elements, against closed forms."""

import numpy as np
import pytest
from algorithms import (
    CENTER,
    correlate,
    histogram,
    index,
    pool,
    reduce_by_key,
    search,
    select,
    sort,
    stencil,
    transpose,
    unique,
)
from binding import I64, Stream, call, longs, make_arg
from cases import FULL

N = 2**32 + 2**20
PICKS = np.array([0, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**32 + 77, N - 1])


def at(array, picks=PICKS):
    return [int(array.view("index", 0, I64(int(k))).get()) for k in picks]


@pytest.fixture(params=["cpu", "cuda"])
def big(request):
    if request.param == "cuda":
        return request.getfixturevalue("real_gpu")
    if not FULL:
        pytest.skip("needs 9 GB; make test-cases runs it")
    return Stream("cpu")


def test_past_2_to_the_32(big):
    s, x, y = big, big.create((N,), "u1"), big.create((N,), "u1")
    s.map(x, "i % 251", {})
    assert at(x) == list(PICKS % 251)
    totals = (PICKS + 1) // 251 * (250 * 251 // 2) + (PICKS + 1) % 251 * (
        (PICKS + 1) % 251 - 1
    ) // 2
    assert s.to_host(x, "sum", "u8") == totals[-1]
    assert at(s.scan(y, x, "sum")) == list(totals % 256)
    assert at(s.copy(y, x.slice(0, step=-1))) == list((N - 1 - PICKS) % 251)

    grid = x.view("reshape", 2, longs([N // 4096, 4096]))
    rows, columns = np.arange(N // 4096), np.arange(4096)
    down = s.reduce(s.create((4096,), "u8"), grid, "sum", 0).get()
    along = s.reduce(s.create((N // 4096,), "u8"), grid, "sum", 1).get()
    assert down[4095] == ((rows * 4096 + 4095) % 251).sum() and down.sum() == totals[-1]
    assert along[-1] == ((N - 4096 + columns) % 251).sum() and along.sum() == totals[-1]

    s.parallel_for(N, "if (i == n) x[i] = 255;", dict(x=x, n=2**32 + 77))
    assert s.to_host(x, "argmax", "i8") == 2**32 + 77
    call("iota", s, y, make_arg(None, 0.0), make_arg(None, 2.0**-25))
    assert at(y) == list(PICKS >> 25)
    s.random("integers", y, 9, 0, 255)
    tail = s.random("integers", s.create((99,), "u1"), 9, 0, 255, offset=N - 99)
    assert (y.slice(0, -99).get() == tail.get()).all()

    # One test, so that two workers never hold such arrays at once.
    s.map(x, "i % 251", {})
    check_selections(s, x, y)
    check_moves_and_windows(s, x, y)
    check_orders(s, x, y)


def check_selections(s, x, y):
    assert select("find", s, None, x, "x == 0 && i > n", dict(n=2**32)) == 2**32 // 251 * 251 + 251
    assert select("count", s, None, x, "x < 251") == N
    assert select("filter", s, y, x, "i >= 5") == N - 5
    assert at(y, PICKS[:-1]) == list((PICKS[:-1] + 5) % 251)
    found = s.create((9,), "i8")
    assert select("filter_indices", s, found, x, "i % n == 7", dict(n=2**30)) == 5
    assert list(found.get()[:5]) == [k * 2**30 + 7 for k in range(5)]
    assert list(histogram(s, s.create((2,), "i8"), x, (0.0, 600.0)).get()) == [N, 0]


def check_moves_and_windows(s, x, y):
    picks = s.put(PICKS)
    assert list(index("gather", s, s.create((7,), "u1"), x, picks).get()) == list(PICKS % 251)
    index("scatter", s, y, s.put(np.arange(7, dtype="u1")), picks, distinct=True)
    assert at(index("scatter_add", s, y, s.put(np.full(7, 9, "u1")), picks)) == list(range(9, 16))
    rows = N // 4096
    transpose(
        s, y.view("reshape", 2, longs([4096, rows])), x.view("reshape", 2, longs([rows, 4096]))
    )
    assert at(y) == list((PICKS % rows * 4096 + PICKS // rows) % 251)
    before, after = (PICKS - 1) % N % 251, (PICKS + 1) % N % 251
    correlate(s, y, x, s.put(np.array([1, 0, 2], "u1")), boundary="wrap", origin=[CENTER])
    assert at(y) == list((before + 2 * after) % 256)
    assert at(pool(s, y, x, "max", (2,), boundary="wrap")) == list(np.maximum(PICKS % 251, after))
    assert at(stencil(s, y, x, "x(-1) ^ x(1)", boundary="wrap")) == list(before ^ after)


def check_orders(s, x, y):
    times = N // 251 + (np.arange(251) < N % 251)
    expected = list(np.searchsorted(times.cumsum(), PICKS, "right"))
    assert at(sort("sort", s, y, x)) == expected
    ends = search(s, s.create((251,), "i8"), y, s.put(np.arange(251, dtype="u1")), right=True)
    assert list(ends.get()) == list(times.cumsum())
    if s.device == "cpu":
        return  # the rest needs several times the memory
    values, repeats = s.create((251,), "u1"), s.create((251,), "i8")
    assert unique(s, values, y, True, repeats=repeats) == 251 and list(repeats.get()) == list(times)
    assert reduce_by_key(s, None, repeats, y, y, "sum") == 251
    assert list(repeats.get()) == list(times * np.arange(251))
    assert at(sort("sort", s, y, x, before="a < b")) == expected
