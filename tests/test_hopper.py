"""Hopper's tensor maps, tensor copies, wgmma and setmaxnreg.

The cases in hopper/ are compared with an H100's recording. The kernels here are for what a GPU
cannot show: when a product happens, and the words for what is wrong.
"""

import functools
import pickle
import tempfile

import numpy as np
import pytest
from binding import ROOT, Error, Module, Stream, lib
from cases import FULL, PYTHON, gridstride
from conftest import GPUS
from hopper import copies, products, record, references
from hopper.driver import HEAD


@functools.cache
def results_on(device, part):
    step = 1 if FULL or part == "maps" else 3
    where = ["--device", device, *["--arch", "90a"] * (device == "sim")]
    with tempfile.NamedTemporaryFile() as file:
        command = *PYTHON, "-m", "hopper.record", file.name, step, part
        done = gridstride("run", *where, "--", *command, cwd=ROOT / "tests")
        assert done.returncode == 0, done.stderr
        return pickle.load(file)


@pytest.mark.parametrize("device", ["sim", *GPUS[:1]])
@pytest.mark.parametrize("part", ["maps", "copies", "products"])
def test_results_are_those_of_an_h100(part, device):
    found, expected = results_on(device, part), record.load()[part]
    assert len(found) >= len(expected) // 3
    assert [name for name in found if record.digest(found[name]) != expected[name]] == []


def test_copies_are_as_the_manual_says():
    cases, compared = dict(copies.cases()), 0
    for name, found in results_on("sim", "copies").items():
        if references.is_documented(cases[name]):
            assert found == references.copied(name, cases[name]), name
            compared += 1
    assert compared > 100


def test_products_are_as_the_manual_says():
    """The manual leaves the rounding open, and what becomes of values that are not finite."""
    cases, compared = dict(products.cases()), 0
    for name, found in results_on("sim", "products").items():
        p = cases[name]
        with np.errstate(all="ignore"):
            a, b, old = references.factors(name, p)
            exact, size = a @ b.T + old, abs(a) @ abs(b.T) + abs(old)
            found = references.sums_in(found, p)
        if p.types[0] == "s32":
            limited = np.clip(exact, -(2**31), 2**31 - 1)
            assert (found == (limited if p.saturates else exact.astype("i8").astype("i4"))).all(), (
                name
            )
        elif p.data.split()[0] not in ("bits", "tiny", "edge"):
            error = 2.0 ** (-8 if p.types[0] == "f16" or p.types[1] in products.FP8 else -20)
            is_finite = size < (65504 if p.types[0] == "f16" else np.inf)
            assert (abs(found - exact)[is_finite] <= error * size[is_finite] + 2**-24).all(), name
            compared += is_finite.sum()
    assert compared > 100_000


def module_text(body, bounds="", head=HEAD):
    return f"""{head} .entry k(.param .u64 data) {bounds} {{
        .reg .b64 %data, %a, %b, %x; .reg .b32 %t, %r<4>, %d<4>, %e<4>; .reg .pred %p;
        .shared .align 1024 .b8 room[4096]; .shared .b64 full; .local .align 64 .b8 own[128];
        ld.param.u64 %data, [data]; mov.u32 %t, %tid.x; {body} }}"""


def run(body, threads=128, bounds="", head=HEAD):
    """Runs PTX that has the address of 2 KiB of zeros in %data, and returns those as floats."""
    text = module_text(body, bounds, head)
    s = Stream("cpu")
    data = s.put(np.zeros(640, "f4"))
    first = -lib.gs_array_data(data) % 128 // 4
    Module(s, text).launch("k", data.slice(0, first), block=(threads,))
    return data.get()[first:][:512]


# ---- When a product happens ----

SUMS, COPIES = "{%d0, %d1, %d2, %d3}", "{%e0, %e1, %e2, %e3}"
COMMIT = "wgmma.commit_group.sync.aligned;"


def wait(kept):
    return f"wgmma.wait_group.sync.aligned {kept};"


def fill(value):
    """Every line of A and of B is the same 32 bytes, so this sets all their elements."""
    return f"""bar.sync 0; and.b32 %r0, %t, 31; mov.u32 %r1, room; mad.lo.u32 %r0, %r0, 4, %r1;
        st.shared.f32 [%r0], {value:.1f}; fence.proxy.async; bar.sync 0;"""


def product(sums=SUMS, shape="m64n8k8.f32.tf32.tf32", rest="%a, %a, 1, 1, 1"):
    return f"wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.{shape} {sums}, {rest};"


START = fill(1) + "mov.u32 %r0, room; bfe.u32 %r0, %r0, 4, 14; cvt.u64.u32 %a, %r0;"
START += "".join(f"mov.b32 %d{k}, 0; mov.b32 %e{k}, 0;" for k in range(4))
STORE = "mad.wide.u32 %x, %t, 4, %data; st.global.b32 [%x], %d0;"
COPY = "".join(f"mov.b32 %e{k}, %d{k};" for k in range(4))


@pytest.mark.parametrize(
    "steps, expected",
    [
        ([product(), COMMIT, wait(0)], 8),
        ([product(), COMMIT], 0),
        ([product(), wait(0)], 0),
        ([product(), COMMIT, product(), COMMIT, wait(1)], 8),
        ([product(), product(), COMMIT, product(), COMMIT, wait(0)], 24),
        ([product(), COMMIT, fill(2), wait(0)], 32),
        ([product(), COMMIT, COPY, product(COPIES), COMMIT, wait(0), "mov.b32 %d0, %e0;"], 16),
        ([product(), COMMIT, "st.local.b32 [own], %d0;", wait(0), "ld.local.b32 %d0, [own];"], 8),
        # The other accumulators are dead, and a new register would take the row of one.
        ([product(COPIES), COMMIT, "mov.f32 %r3, 5.0;", wait(0), "mov.b32 %d0, %r3;"], 5),
    ],
    ids="waited unwaited uncommitted kept chained refilled copied spilled dead".split(),
)
def test_a_product_is_as_late_as_correct_code_allows(steps, expected):
    assert run(START + "".join(steps) + STORE)[:128].tolist() == [expected] * 128


def test_one_warps_wait_covers_the_warpgroups_product():
    refill = "mov.u32 %r1, room; mad.lo.u32 %r0, %t, 4, %r1; setp.lt.u32 %p, %t, 32;"
    refill += "@%p st.shared.f32 [%r0], 2.0;"
    assert run(START + product() + COMMIT + wait(0) + refill + STORE)[:128].tolist() == [8] * 128


# ---- setmaxnreg ----


def trade(more, fewer):
    """The first warpgroup runs first, so it has to wait for the second."""
    return f"""setp.lt.u32 %p, %t, 128; @%p setmaxnreg.inc.sync.aligned.u32 {more};
        @%p ld.volatile.global.b32 %d0, [%data+1024]; @%p st.global.b32 [%data], %d0; @%p ret;
        st.volatile.global.f32 [%data+1024], 1.0; setmaxnreg.dec.sync.aligned.u32 {fewer};"""


@pytest.mark.parametrize("bounds", [".maxntid 256 .minnctapersm 2", ".maxnreg 128"])
def test_a_warp_waits_for_registers(bounds):
    assert run(trade(216, 40), 256, bounds)[0] == 1
    with pytest.raises(Error, match="has 128 registers, so setmaxnreg cannot increase that to 120"):
        run(trade(120, 40), 256, bounds)
    with pytest.raises(Error, match="cannot decrease that to 136"):
        run(trade(128, 136), 256, bounds)


def test_setmaxnreg_does_nothing_where_ptxas_drops_it():
    assert run(trade(256, 248), 256, ".maxntid 256")[256] == 1


# ---- What is refused, and what faults ----


def copy(*changes, at="0, 0", to="room", map="%data", action=None):
    """One thread builds a map of 8 x 8 words, changes it, and uses it."""
    fields = [
        "global_address.b1024.b64 [%data], %x", "rank.b1024.b32 [%data], 1",
        "elemtype.b1024.b32 [%data], 2", "global_stride.b1024.b64 [%data], 0, 32",
        *(f"{each}.b1024.b32 [%data], {d}, 8" for each in ("box_dim", "global_dim") for d in "01"),
        *changes,
    ]  # fmt: skip
    box, rank = f"[{map}, {{{at}}}]", at.count(",") + 1
    load = f"""cp.async.bulk.tensor.{rank}d.shared::cluster.global.mbarrier::complete_tx::bytes
        [{to}], {box}, [full];"""
    store = f"cp.{action}.tensor.{rank}d.global.shared::cta.bulk_group {box}, [{to}];"
    return (
        "setp.ne.u32 %p, %t, 0; @%p ret; add.u64 %x, %data, 1024; mbarrier.init.b64 [full], 1;"
        + "".join(f"tensormap.replace.tile.{each};" for each in fields)
        + (store if action else load)
    )


def test_a_kernel_builds_a_map_from_zeros():
    body = "st.shared.f32 [room+4], 3.0; st.shared.f32 [room+32], 4.0;"
    result = run(body + copy(at="4, 1", action="async.bulk"))[256:]
    assert {k: x for k, x in enumerate(result) if x} == {13: 3, 20: 4}


SPARSE = "wgmma.mma_async.sp.sync.aligned.m64n8k32.f32.f16.f16 " + SUMS + ", %a, %a, {};"


@pytest.mark.parametrize(
    "body, words",
    [
        (copy(map="%x"), "bytes that are no tensor map: a row of its box"),
        (copy("swizzle_mode.b1024.b32 [%data], 1", "box_dim.b1024.b32 [%data], 0, 16"), "longer"),
        (copy(map="own"), "in local memory.*__grid_constant__"),
        (copy(map="room"), "a map in shared memory"),
        (copy(map="%data+32"), "tensor map at .* not a multiple of 64"),
        (copy(at="0, 0, 0"), "copy of rank 3 a map of rank 2"),
        (copy(at="1, 0"), "element 1 of a row, which is not at a multiple of 16"),
        (copy(to="room+64"), "not a multiple of 128"),
        (copy(to="room+3968"), "wrote .* room"),
        (copy("global_stride.b1024.b64 [%data], 0, 1048576"), "read 32 bytes"),
        (copy("global_stride.b1024.b64 [%data], 0, 24"), "global_stride 24, which it cannot have"),
        (copy(at="0, -1", action="async.bulk"), "only a load's may be negative"),
        (copy("elemtype.b1024.b32 [%data], 7", action="reduce.async.bulk.min"), "map of f32"),
        (copy("swizzle_atomicity.b1024.b32 [%data], 1"), "not supported"),
        (copy("box_dim.b1024.b32 [%data], 5, 8"), "from 0 to 4 as its dimension"),
        (START + "mad.wide.u32 %a, %t, 1, %a;" + product(), "another descriptor of A"),
        (START + "or.b64 %a, %a, 0x10000000000;" + product(), "read .* room"),
        (START + product("{%d0, %d1}"), "needs a vector of 4"),
        (START + product(rest="%a, %a, 1, 0, 1"), "1 or -1 as its scale"),
        (START + product(rest="%a, %a, 1, 1, 1, 0, 0"), "too many operands"),
        (START + product(shape="m64n40k32.s32.s8.s8"), "a shape that its types do not allow"),
        (START + SPARSE.replace("{};", "0x44444445, 0, 1, 1, 1, 0, 0;"), "digit 5 is not allowed"),
        (START + SPARSE.replace("{};", "0x44444444, 2, 1, 1, 1, 0, 0;"), "0 to 1 as its selector"),
        ("setmaxnreg.inc.sync.aligned.u32 100;", "multiple of 8"),
        ("setmaxnreg.dec.sync.aligned.u32 16;", "from 24 to 256"),
    ],
    ids=lambda each: each[:40] if ";" not in each else "",
)
def test_a_mistake_is_named(body, words):
    with pytest.raises(Error, match=words):
        run(body)


@pytest.mark.parametrize(
    "swizzle, is_transposed, last_start", [(0, 0, 2048), (0, 1, 2048), (1, 0, 1376), (1, 1, 2816)]
)
def test_a_factor_may_reach_the_end_of_its_variable(swizzle, is_transposed, last_start):
    def multiply(start):
        fields = swizzle << 62 | 256 // 16 << 32 | 128 // 16 << 16 | start // 16
        rest = f"%b, %a, 1, 1, 1, {is_transposed}, 0"
        steps = product(shape="m64n8k16.f32.f16.f16", rest=rest) + COMMIT + wait(0)
        run(START + f"add.u64 %b, %a, {fields};" + steps)

    multiply(last_start)
    with pytest.raises(Error, match="read .* room"):
        multiply(last_start + 16)


def test_wgmma_needs_its_target_and_a_whole_warpgroup():
    with pytest.raises(Error, match="needs sm_90a"):
        run(START + product(), head=HEAD.replace("90a", "90"))
    with pytest.raises(Error, match="needs a warpgroup of 128 threads, in a block of 96"):
        run(START + product(), 96)


def test_a_warpgroup_meets_at_a_fence():
    """CuTe's tutorial on wgmma has no other barrier between its copies and its products."""
    text = """.version 9.0 .target sm_90a .address_size 64
    .entry k(.param .u64 out) { .shared .u32 marks[256]; .reg .b32 %t, %at, %x; .reg .b64 %out;
        mov.u32 %t, %tid.x; mov.u32 %at, marks; mad.lo.u32 %x, %t, 4, %at; st.shared.u32 [%x], %t;
        wgmma.fence.sync.aligned;
        xor.b32 %x, %t, 127; mad.lo.u32 %x, %x, 4, %at; ld.shared.u32 %x, [%x];
        ld.param.u64 %out, [out]; mad.wide.u32 %out, %t, 4, %out; st.global.u32 [%out], %x; }"""
    s = Stream("sim")
    out = s.put(np.zeros(256, "u4"))
    Module(s, text).launch("k", out, block=(256,))
    assert out.get().tolist() == [k ^ 127 for k in range(256)]
