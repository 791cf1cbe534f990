"""The types in which the values of an expression are folded."""

import itertools

import numpy as np
import pytest
from binding import DTYPES, INTEGERS
from cases import FULL, assert_same, few, is_floating, sample
from test_python import HAS_GPU, gs

OPS = ["sum", "prod", "min", "max", "argmin", "argmax", "any", "all"]
SCANS = dict(sum=np.add, prod=np.multiply, min=np.minimum, max=np.maximum)
EXPRESSIONS = {
    "a * b": lambda a, b: a * b,
    "a - b": lambda a, b: a - b,
    "-a + b * 3": lambda a, b: -a + b * 3,
    "(a - b) * (a - b)": lambda a, b: (a - b) * (a - b),
}


def in_c(values):
    """With C's promotion of narrow integers."""
    return values.astype("i4") if values.dtype.kind in "biu" and values.itemsize < 4 else values


@pytest.mark.parametrize("device", ["cpu", "sim", *["cuda"] * HAS_GPU])
def test_narrow_integers_are_folded_as_c_computes_them(device):
    a, b = (gs.asarray(np.array(each, "u1"), device=device) for each in ([10, 20], [20, 40]))
    assert_same(gs.map_reduce("a * b", "max", a=a, b=b).numpy(), np.array(800, "i4"))
    assert_same(gs.map_reduce("a - b", a=a, b=b).numpy(), np.array(-30))
    assert_same(gs.map_scan("a - b", "min", a=a, b=b).numpy(), np.array([-10, -20], "i4"))
    # A cast asks for what map stores.
    assert_same(gs.map_reduce("(uint8_t)(a * b)", "max", a=a, b=b).numpy(), np.array(200, "u1"))


@pytest.mark.parametrize("op", OPS)
def test_the_result_has_the_type_of_a_fold_of_cs_values(op):
    """Over every pair of types, which is too many to compile."""
    for left, right in itertools.product(DTYPES, DTYPES):
        args = dict(
            a=gs.empty(2, left, device="cpu")._view, b=gs.empty(2, right, device="cpu")._view
        )
        kind = OPS.index(op) + 1
        mapped, _ = gs._core.map_result("a * b", None, args)
        is_narrow = all(each.kind in "biu" and each.itemsize < 4 for each in (left, right))
        values = gs._types.CODES["int32"] if is_narrow else mapped
        assert gs._core.map_result("a * b", None, args, kind)[0] == gs._core.op_result(kind, values)
        own = gs._core.op_result(kind, gs._types.parse(left))
        assert gs._core.map_result("a", None, dict(a=args["a"]), kind)[0] == own


@pytest.mark.parametrize("device", ["cpu", *["sim"] * FULL, *["cuda"] * HAS_GPU])
@pytest.mark.parametrize("dtype", few(DTYPES, *INTEGERS[::4], INTEGERS[5]), ids=str)
def test_a_fused_fold_is_a_map_and_then_a_fold(rng, device, dtype):
    for code, function in list(EXPRESSIONS.items())[None if FULL else -2 : None if FULL else -1]:
        if is_floating(dtype):  # so small that nothing rounds
            hosts = rng.integers(-1, 2, (2, 3)).astype(dtype)
            expected = function(*hosts).astype(dtype)
        else:
            hosts = sample(rng, (2, 40), dtype)
            expected = function(*in_c(hosts))
        a, b = gs.asarray(hosts, device=device)
        stored = gs.map(code, a=a, b=b, dtype=expected.dtype)
        assert_same(stored.numpy(), expected)
        for op in OPS:
            fused = gs.map_reduce(code, op, a=a, b=b).numpy()
            assert_same(fused, gs.reduce(stored, op).numpy())
            assert fused == getattr(np, op)(expected)
        for op in SCANS if FULL else ["max"]:
            fused = gs.map_scan(code, op, a=a, b=b).numpy()
            assert_same(fused, gs.scan(stored, op).numpy())
            assert (fused == SCANS[op].accumulate(expected)).all()
