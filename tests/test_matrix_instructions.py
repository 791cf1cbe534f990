"""mma, wmma, ldmatrix, stmatrix and movmatrix: an H100's bits, refusals and faults."""

import os
import re

import numpy as np
import pytest
from binding import Error, Module, Stream
from cases import python
from isa import matrix_harness
from isa.matrix_forms import FORMS

PARTS = 3


def check_forms(forms):
    recorded = matrix_harness.load()
    results = matrix_harness.run(Stream("sim"), forms)
    wrong = [f.text for f, got in results if matrix_harness.digest(got) != recorded[f.text]]
    assert not wrong, "\n".join(wrong)
    return len(forms)


@pytest.mark.parametrize("part", range(PARTS))
def test_recorded_results(part):
    check_forms(FORMS[part::PARTS])


def test_recorded_results_without_vector_instructions():
    code = "from test_matrix_instructions import *; print(check_forms(FORMS[:280:14]))"
    assert python(code, GRIDSTRIDE_CPU_ISA="x86-64") == "20\n"


@pytest.mark.parametrize("part", range(PARTS))
def test_many_more_operands_beside_a_gpu(real_gpu, part):
    forms, cases = FORMS[part::PARTS], 10 * matrix_harness.CASES
    ours, theirs = (matrix_harness.run(s, forms, cases) for s in (Stream("sim"), real_gpu))
    for (form, got), (_, expected) in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(got, expected, form.text)


def launch(text, target=90):
    """`m` has the address of 1,024 bytes of global memory, and `t` the thread's index."""
    source = f""".version 9.0 .target sm_{target} .address_size 64
        .entry k(.param .u64 data) {{ .reg .b32 r, t, s; .reg .b64 m, wide;
            .shared .align 16 .b8 tile[256]; .local .align 16 .b8 own[512];
            ld.param.u64 m, [data]; mov.u32 t, %tid.x; mov.u32 s, tile; mov.u32 r, 0; {text} }}"""
    s = Stream("sim")
    data = s.put(np.zeros(256, "u4"))
    Module(s, source).launch("k", data, block=(32,))
    return data.get()


TWO, FOUR, EIGHT = ("{" + ", ".join("r" * count) + "}" for count in (2, 4, 8))
MMA = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
OPERANDS = f"{FOUR}, {FOUR}, {TWO}, {FOUR}"
SPARSE = f"mma.sp.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32 {FOUR}, {FOUR}, {FOUR}, {FOUR}, r"
LDMATRIX = "ldmatrix.sync.aligned.m8n8.x1"
LOAD = f"wmma.load.a.sync.aligned.row.m16n16k16.f16 {EIGHT}"
STORE = "wmma.store.d.sync.aligned.col.m16n16k16.f32"


@pytest.mark.parametrize(
    "text, target, message",
    [
        (f"{MMA} {OPERANDS};", 75, "needs sm_80 (--arch 80), but the code is for sm_75"),
        (f"{MMA} {FOUR}, {TWO}, {TWO}, {FOUR};", 80, "needs a vector of 4"),
        (f"{MMA} {FOUR}, {FOUR}, {TWO};", 80, "has too few operands"),
        (f"{MMA} {OPERANDS}, r;", 80, "has too many operands"),
        (f"{MMA} {FOUR}, {FOUR}, {{r, wide}}, {FOUR};", 80, "needs registers of 32 bits"),
        (f"{MMA.replace('row.col', 'col.row')} {OPERANDS};", 80, "needs A by rows"),
        (f"{MMA.replace('k16', 'k32')} {OPERANDS};", 80, "is not supported"),
        (f"{MMA.replace('f16', 'e2m1')} {OPERANDS};", 90, "is not supported"),
        (f"{SPARSE}, 2;", 80, "selector that is less than 2"),
        (f"{SPARSE}, r;", 80, "selector that is a constant"),
        (f"{LDMATRIX}.shared.b16 {{r}}, s;", 75, "needs an address in square brackets"),
        ("stmatrix.sync.aligned.m8n8.x1.shared.b16 [s], {r};", 89, "needs sm_90"),
        ("ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {r, r}, [s];", 90, "is not supported"),
    ],
)
def test_refusals(text, target, message):
    with pytest.raises(Error, match=re.escape(message)):
        launch(text, target)


FAULTS = {
    f"{LDMATRIX}.shared.b16 {{r}}, [s+8];": "not a multiple of 16",
    f"{LDMATRIX}.shared.b16 {{r}}, [s+256];": "read 16 bytes of shared memory",
    f"{LDMATRIX}.b16 {{r}}, [m];": "of global memory, which 'ldmatrix",
    f"{LOAD}, [m], 20;": "not a multiple of 16",
    f"{LOAD}, [tile];": "read 16 bytes of shared memory",
    f"{LOAD}, [own];": "of local memory, which 'wmma.load",
    f"{LOAD}, [m], t;": "the stride 0x1, but lane 0 of its warp gave 0",
    f"mad.wide.u32 m, t, 32, m; {LOAD}, [m];": "all lanes must give the same",
    f"{STORE} [tile], {EIGHT};": "wrote 16 bytes of shared memory",
    f".reg .pred p; setp.lt.u32 p, t, 16; @p exit; {MMA} {OPERANDS};": "with 16 lanes of its warp",
}


def print_faults():
    """A fault spoils the device, so each has a process of its own."""
    for text in FAULTS:
        if not os.fork():
            try:
                launch(text)
            except Error as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()


def test_faults():
    lines = python("from test_matrix_instructions import *; print_faults()").splitlines()
    for expected, line in zip(FAULTS.values(), lines, strict=True):
        assert expected in line


def test_ldmatrix_ignores_the_addresses_of_lanes_that_have_no_row():
    text = f"""mad.lo.u32 r, t, 4, s; st.shared.u32 [r], t; bar.sync 0;
        mad.lo.u32 s, t, 16, s; shr.u32 r, t, 3; mad.lo.u32 s, r, 100001, s;
        {LDMATRIX}.shared.b16 {{r}}, [s]; mad.wide.u32 m, t, 4, m; st.u32 [m], r;"""
    assert launch(text)[:32].tolist() == list(range(32))


def test_constants_as_fragments_and_a_stride_of_zero():
    """Each row of C is the same four ones and twelve zeros, and A and B are all 2 and all 3."""
    twos, threes = ("{" + ", ".join([bits] * 8) + "}" for bits in ("0x40004000", "0x42004200"))
    sums = "{" + ", ".join(f"c{k}" for k in range(8)) + "}"
    text = f""".reg .f32 c<8>; st.v4.f32 [m], {{1.0, 1.0, 1.0, 1.0}}; bar.sync 0;
        wmma.load.c.sync.aligned.row.m16n16k16.f32 {sums}, [m], 0;
        wmma.mma.sync.aligned.row.row.m16n16k16.f32.f32 {sums}, {twos}, {threes}, {sums};
        {STORE} [m], {sums};"""
    assert launch(text).view("f4").tolist() == [97] * 64 + [96] * 192


def test_a_factor_that_a_tensor_copy_filled_in_gives_zero():
    """As on an H100, its sign makes no difference, and an addend is an ordinary NaN."""
    text = """fma.rn.oob.f16x2 r, 0x3C00FFF7, 0x7FF73C00, 0x3C003C00;
        fma.rn.oob.f16x2 t, 0x3C007FF6, 0x3C003C00, 0x7FF73C00; st.v2.u32 [m], {r, t};"""
    assert launch(text)[:2].tolist() == [0, 0x7FFF7FFF]
