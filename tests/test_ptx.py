"""The simulator on PTX that is written here: random control flow, and text that is wrong."""

import numpy as np
import pytest
import supported
from binding import ROOT, Error, Module, Stream
from cases import FULL

HEAD = ".version 9.0 .target sm_75 .address_size 64\n"
REGISTERS, FUEL = 5, 40
OPERATIONS = {
    "add.u32": lambda a, b: a + b,
    "xor.b32": lambda a, b: a ^ b,
    "mul.lo.u32": lambda a, b: a * b,
    "min.u32": min,
}


def random_function(rng, may_call):
    """Blocks that jump anywhere, loops with several entries among them, until the fuel is out."""
    count = int(rng.integers(2, 12))

    def step():
        kind = rng.choice(["operate", "guarded", "thread", "call"], p=[0.5, 0.2, 0.2, 0.1])
        kind = "thread" if kind == "call" and not may_call else kind
        return kind, str(rng.choice(list(OPERATIONS))), *rng.integers(REGISTERS, size=3).tolist()

    return [
        ([step() for _ in range(rng.integers(4))], int(rng.integers(REGISTERS)),
         1 << int(rng.integers(4)), rng.integers(count + 1, size=rng.integers(1, 4)).tolist())
        for _ in range(count)
    ]  # fmt: skip


def evaluate(blocks, callee, thread, x):
    r, at = [x + k for k in range(REGISTERS)], 0
    for _ in range(FUEL):
        steps, tested, bit, targets = blocks[at]
        for kind, name, d, a, b in steps:
            if kind == "call":
                r[d] = evaluate(callee, None, thread, r[a])
            elif kind != "guarded" or r[b] & 1:
                r[d] = OPERATIONS[name](r[a], thread if kind == "thread" else r[b]) % 2**32
        r = [each % 2**32 for each in r]
        at = targets[r[tested] % 3 if len(targets) == 3 else -1 if r[tested] & bit else 0]
        if at == len(blocks):
            break
    return sum(each << k for k, each in enumerate(r)) % 2**32


def spell(name, blocks):
    lines = [
        f".func (.param .b32 y) {name}(.param .b32 x) {{",
        f".reg .b32 %r<{REGISTERS}>, %fuel, %t<99>; .reg .pred %p; mov.u32 %fuel, {FUEL + 1};",
        "ld.param.b32 %r0, [x];",
        *(f"add.u32 %r{k}, %r0, {k};" for k in range(1, REGISTERS)),
    ]
    for n, (steps, tested, bit, targets) in enumerate(blocks):
        lines.append(f"L{n}: sub.u32 %fuel, %fuel, 1; setp.eq.u32 %p, %fuel, 0;")
        lines.append(f"@%p bra L{len(blocks)};")
        for k, (kind, op, d, a, b) in enumerate(steps):
            t = f"%t{4 * n + k}"
            lines.append({
                "operate": f"{op} %r{d}, %r{a}, %r{b};",
                "guarded": f"and.b32 {t}, %r{b}, 1; setp.eq.u32 %p, {t}, 0;"
                           f"@!%p {op} %r{d}, %r{a}, %r{b};",
                "thread": f"mov.u32 {t}, %tid.x; {op} %r{d}, %r{a}, {t};",
                "call": f"{{ .param .b32 in, out; st.param.b32 [in], %r{a};"
                        f"call (out), inner, (in); ld.param.b32 %r{d}, [out]; }}",
            }[kind])  # fmt: skip
        if len(targets) == 3:
            table = ", ".join(f"L{each}" for each in targets)
            lines.append(
                f"T{n}: .branchtargets {table}; rem.u32 %t90, %r{tested}, 3; brx.idx %t90, T{n};"
            )
        else:
            lines.append(
                f"and.b32 %t91, %r{tested}, {bit}; setp.ne.u32 %p, %t91, 0; @%p bra L{targets[-1]};"
            )
            lines.append(f"bra L{targets[0]};" if targets[0] != n + 1 else "")
    lines.append(f"L{len(blocks)}:")
    lines += [f"mad.lo.u32 %r0, %r{k}, {1 << k}, %r0;" for k in range(1, REGISTERS)]
    return "\n".join([*lines, "st.param.b32 [y], %r0; ret; }\n"])


ENTRY = """.entry k(.param .u64 data) { .reg .b32 %r<3>; .reg .b64 %at; .param .b32 in, out;
    ld.param.u64 %at, [data]; mov.u32 %r0, %tid.x; mad.wide.u32 %at, %r0, 8, %at;
    ld.global.u32 %r1, [%at]; st.param.b32 [in], %r1; call (out), outer, (in);
    ld.param.b32 %r1, [out]; activemask.b32 %r2; st.global.v2.u32 [%at], {%r1, %r2}; }"""


@pytest.mark.parametrize("batch", range(20 if FULL else 3))
def test_random_control_flow_and_that_lanes_meet_after_it(rng, batch):
    s = Stream("sim")
    for _ in range(40):
        inner, outer = random_function(rng, False), random_function(rng, True)
        given = rng.integers(2**31, size=(40, 2)).astype("u4")
        data, text = s.put(given), HEAD + spell("inner", inner) + spell("outer", outer) + ENTRY
        Module(s, text).launch("k", data, block=(40,))
        expected = [evaluate(outer, inner, k, int(x)) for k, x in enumerate(given[:, 0])]
        assert data.get()[:, 0].tolist() == expected, text
        assert data.get()[:, 1].tolist() == [2**32 - 1] * 32 + [255] * 8, text


def test_a_restored_stack_is_used_again():
    text = """.entry k(.param .u64 data) { .reg .b64 %mark, %at, %out; .reg .b32 %n; .reg .pred %p;
        mov.u32 %n, 0;
        again: stacksave.u64 %mark; alloca.u64 %at, 4000, 8; st.local.u32 [%at+3996], %n;
        ld.local.u32 %n, [%at+3996]; stackrestore.u64 %mark;
        add.u32 %n, %n, 1; setp.lt.u32 %p, %n, 1000; @%p bra again;
        ld.param.u64 %out, [data]; st.global.u32 [%out], %n; }"""
    s = Stream("cpu")
    out = s.create((1,), "u4")
    Module(s, HEAD + text).launch("k", out, block=(3,))
    assert out.get().tolist() == [1000]
    with pytest.raises(Error, match="overflowed its stack"):
        Module(s, HEAD + text.replace("stackrestore.u64 %mark;", "")).launch("k", out)


def test_old_ptx_names_no_address_size_or_rounding():
    text = """.entry k(.param .u64 data) { .reg .u64 %out; .reg .f32 %x;
        ld.param.u64 %out, [data]; mov.f32 %x, 3.0; mad.f32 %x, %x, %x, %x;
        st.global.f32 [%out], %x; exit; }"""
    s = Stream("sim")
    out = s.create((1,), "f4")
    Module(s, ".version 1.4 .target sm_10\n" + text).launch("k", out)
    assert out.get().tolist() == [12]
    with pytest.raises(Error, match="expected '.address_size'"):
        Module(s, ".version 2.3 .target sm_20\n" + text)
    with pytest.raises(Error, match="'mad.f32' is not supported"):
        Module(s, HEAD + text).launch("k", out)


def test_a_launch_written_by_hand():
    text = """.extern .func (.param .b64 buffer) cudaGetParameterBufferV2(.param .b64 kernel,
            .param .align 4 .b8 grid[12], .param .align 4 .b8 block[12], .param .b32 shared);
        .extern .func (.param .b32 code) cudaLaunchDeviceV2(.param .b64 buffer, .param .b64 stream);
        .entry child(.param .u64 data) { .reg .b64 %out;
            ld.param.u64 %out, [data]; red.global.add.u32 [%out], 1; }
        .entry k(.param .u64 data) { .reg .b64 %at, %out;
            .param .b64 kernel, buffer, stream; .param .b32 shared, code;
            .param .align 4 .b8 size[12];
            mov.u64 %at, child; st.param.b64 [kernel], %at; st.param.b32 [shared], 0;
            st.param.b32 [size], 3; st.param.b32 [size+4], 1; st.param.b32 [size+8], 1;
            call (buffer), cudaGetParameterBufferV2, (kernel, size, size, shared);
            ld.param.b64 %at, [buffer]; ld.param.u64 %out, [data]; st.u64 [%at], %out;
            st.param.b64 [stream], 0; call (code), cudaLaunchDeviceV2, (buffer, stream); }"""
    s = Stream("sim")
    out = s.put(np.zeros(1, "u4"))
    Module(s, HEAD + text).launch("k", out)
    assert out.get().tolist() == [9]


def test_a_call_with_predicates_and_two_results():
    """ptxas then turns the ABI off for the whole module, so this is not among the recorded forms.
    The first result overwrites the call's own guard."""
    text = """.func (.reg .pred y, .reg .b32 z) f(.reg .pred x) {
            not.pred y, x; selp.b32 z, 10, 20, x; ret; }
        .entry k(.param .u64 data) { .reg .pred %p, %q; .reg .b32 %t, %r; .reg .b64 %at;
            mov.u32 %t, %tid.x; mov.u32 %r, 30; setp.lt.u32 %p, %t, 2; setp.eq.u32 %q, %t, 0;
            @%p call (%p, %r), f, (%q); @%p add.u32 %r, %r, 1;
            ld.param.u64 %at, [data]; mad.wide.u32 %at, %t, 4, %at; st.u32 [%at], %r; }"""
    s = Stream("sim")
    out = s.create((3,), "u4")
    Module(s, HEAD + text).launch("k", out, block=(3,))
    assert out.get().tolist() == [10, 21, 30]


def test_registers_do_not_count_as_local_memory():
    """CUTLASS's kernels under -G have nearly all the local memory that a GPU allows."""
    count = 4096
    text = f""".func f(.param .u64 data) {{ .local .b8 own[500 << 10]; .reg .b64 %at, %x<{count}>;
        {"".join(f"mov.u64 %x{k}, {k};" for k in range(count))}
        {"".join(f"add.u64 %x0, %x0, %x{k};" for k in range(1, count))}
        ld.param.u64 %at, [data]; st.global.u64 [%at], %x0; }}"""
    caller = (
        ".entry k(.param .u64 data) { .reg .b64 %at; ld.param.u64 %at, [data]; call f, (%at); }"
    )
    s = Stream("sim")
    for each in (text + caller, text.replace(".func f", ".entry k")):
        out = s.put(np.zeros(1, "u8"))
        Module(s, HEAD + each).launch("k", out)
        assert out.get()[0] == sum(range(count))


def body(text):
    return f".entry k() {{ .reg .b32 %r<4>; .reg .b64 %rd; .reg .pred %p;\n{text} }}"


@pytest.mark.parametrize(
    "text, message",
    [
        (".global .b32 x", "line 2 .*expected ';', but the text ends"),
        ("\n\n.global .b33 x;", "line 4 .*expected a type, not '.b33'"),
        (".global .b8 x[2] = {1, 2, 3};", "more values than elements"),
        (".global .b8 x[1 << 30][1 << 30];", "larger than the limit of 2\\^40"),
        (".global .b8 x[1 << 39];", "line 2 .*for x: cannot allocate"),
        (".const .b8 x[70000];", "limit of 65536 bytes of constant"),
        (".global .u64 x = nowhere;", "no module defines nowhere"),
        (".global .b8 x; .global .b8 x;", "x is defined a second time"),
        ("/* never closed", "a comment does not end"),
        (body("mov.u32 %r0, 99999999999999999999;"), "line 3 .*at most 64 bits"),
        (body("mov.u32 %r0, 1 / 0;"), "divisor must be positive"),
        (body("mov.u32 %r0, \x01;"), "line 3 .*the byte 0x01"),
        (body("{" * 10**5 + "}" * 10**5), "line 3 .*nest deeper than the limit of 64"),
        (body("mov.u32 %r0, " + "-" * 10**5 + "1;"), "nest deeper"),
        (body(".reg .b32 %x<2000000000>;"), "the limit is 1048576"),
        (body("L: L:"), "L is declared twice"),
        (body("add.u32.odd %r0, %r0, 1;"), "line 3 .*'add.u32.odd' is not supported"),
        (body("add.rn.u32 %r0, %r0, 1;"), "not supported"),
        (body("add.u64 %r0, %rd, 1;"), "needs a .u64 where it has %r0"),
        (body("add.u32 %r0, %r9, 1;"), "%r9, which is not a register"),
        (body("add.u32 %r0, 1;"), "too few operands"),
        (body("add.u32 %r0, -%r1, x[2];"), "UNSUPPORTED.*not a register, a number or a variable"),
        (body("bra nowhere;"), "nowhere, which is not a label"),
        (body("ld.v4.u32 {%r0, %r1}, [%rd];"), "needs a vector of 4"),
        (body(".shared .b8 x[50000]; st.shared.u32 [x], 0;"), "49152 bytes of static shared"),
        (body(".local .b8 x[1 << 30];"), "more than a thread's 512 KiB"),
        (".extern .func f();" + body("call f;"), "needs f, which neither"),
        (body(".reg .v4 .b64 v;"), "vector register cannot be larger than 16 bytes"),
        (body(".reg .v2 .b32 v; mov.b32 %r0, v.z;"), "v.z, which is not declared"),
        (body(".reg .v2 .b32 v; add.u32 %r0, v, 1;"), "a vector where it needs a single value"),
        (body("neg.f32 %r0, %r1+1;"), "adds a constant to %r1"),
        (body("mov.u32 %r0+1, %r1;"), "a result that is not a register"),
        (".func f(.reg .b64 x) {}" + body("call f, (%r0);"), "size and type of the parameter x"),
        (
            ".func f(.reg .b128 x) {}" + body(".reg .b128 o; call f, (o);"),
            "passes x as .reg .b128, for which ptxas makes wrong code",
        ),
        (
            ".func (.param .b128 y) f() {}" + body(".reg .b128 o; call (o), f;"),
            "returns into the .b128 register o",
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_bad_ptx(text, message):
    with pytest.raises(Error, match=message):
        Module(Stream("sim"), HEAD + text).launch("k")


def test_a_symbol_that_is_too_long_to_demangle_still_gives_a_name():
    symbol = f"_ZN5outer6kernelI{'i' * 1100}EEvv"
    text = body(".local .b8 x[1 << 30];").replace(" k()", f" {symbol}()")
    with pytest.raises(Error, match=r"outer::kernel<(\.\.\.>|int, .*\.\.\.) needs more"):
        Module(Stream("sim"), HEAD + text).launch(symbol)


def test_oversized_ptx():
    with pytest.raises(Error, match="larger than the limit of 256 MiB"):
        Module(Stream("sim"), HEAD + " " * 2**28)


def test_the_page_of_what_is_supported_is_current():
    assert (ROOT / "docs" / "supported.md").read_text() == supported.page(), "run make docs"
