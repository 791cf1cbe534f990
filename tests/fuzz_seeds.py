"""Writes the fuzzers' first inputs into the folder that is named."""

import sys
from pathlib import Path

import numpy as np
import test_ptx
from isa import harness

EXPRESSIONS = [
    "a * x + (u << k) / n % 3 - (int)h",
    "float t[2] = {x, 0x1p3f}; for (int j = 0; j < 2; j++) t[j] += p.v[j]; t[0] ? z * I : -1e3",
    "sincos(x, &x, &x); atomicAdd(&n, 1); p = (t){.a = 'c', .v = {1}}; sizeof(real) + f(&p)->b",
    "const int m = 2; auto q = &p; switch (u[i]) { case m: break; } do --k; while (0); pow(z, i0)",
]
ARRAYS = [
    np.arange(6.0).reshape(2, 3).T,
    np.array(1, ">c8"),
    np.zeros(2, [("a", "u1"), ("b", ">f4", (2,))]),
    np.zeros(0, np.dtype([("a", "?"), ("b", "i8")], align=True)),
]

for name in ("expression", "npy", "ptx"):
    Path(sys.argv[1], name).mkdir(parents=True, exist_ok=True)
for k, (text, array) in enumerate(zip(EXPRESSIONS, ARRAYS, strict=True)):
    Path(sys.argv[1], "expression", str(k)).write_text(text)
    np.save(Path(sys.argv[1], "npy", str(k)), array)

rng = np.random.default_rng(0)
functions = (
    test_ptx.spell(n, test_ptx.random_function(rng, n == "outer")) for n in ("inner", "outer")
)
DEVICE_CALLS = """.global .b8 text[8] = {37, 100, 37, 46, 42, 115};
.global .u64 at = generic(text)+1;
.extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b); .extern .shared .b8 rest[];
.extern .func (.param .b64 r) malloc(.param .b64 a); .func g() { ret; }
.entry k() .maxntid 64 { .local .align 8 .b8 own[32]; .reg .b64 %a<4>; .param .b64 a, b, r;
  .loc 1 2 3 cvta.local.u64 %a0, own; mov.u64 %a1, text;
  st.param.b64 [a], %a1; st.param.b64 [b], %a0;
  call (r), vprintf, (a, b); st.param.b64 [a], 16; call (r), malloc, (a); ld.param.b64 %a2, [r];
  st.v2.u64 [%a2], {%a0, 0d3FF0000000000000}; st.shared.u8 [rest+3], 1; mov.u64 %a3, g;
  p: .callprototype _ (); call %a3, (), p; } .file 1 "a.cu" .section .debug_str { x: .b8 0 }"""
modules = [test_ptx.HEAD + "".join(functions) + test_ptx.ENTRY, test_ptx.HEAD + DEVICE_CALLS]
DEBUG = """.entry k(.param .u64 k_param_0) { .local .b8 __local_depot0[16]; .reg .b64 %SP, %a;
  .shared .b32 s[4]; .reg .b32 %r; .loc 1 2 3 cvta.local.u64 %SP, __local_depot0;
  first: add.u64 %a, %SP, 4; ld.shared.u32 %r, [s]; shl.b32 %r, %r, 8; st.u32 [%a+8], %r;
  last: membar.gl; atom.shared.cas.b32 %r, [s], %r, 1; bar.warp.sync 3; } .file 1 "a.cu"
.section .debug_abbrev { .b8 1,17,1,0,0, 2,1,1,73,19,0,0, 3,33,0,55,11,0,0, 4,36,0,11,11,0,0
  .b8 5,52,0,3,8,73,19,2,10,0,0, 6,29,1,17,1,18,1,88,11,89,11,0,0, 0 }
.section .debug_info { .b32 60 .b8 2,0 .b32 0 .b8 8, 1, 4,4, 2 .b32 12 .b8 3,2, 0, 6
  .b64 first .b64 last .b8 1,9, 5,97,0 .b32 14 .b8 11,3 .b64 __local_depot0 .b8 35,4, 0, 0 }"""
modules += [test_ptx.HEAD + DEBUG + padding for padding in ("", " ")]
modules += [harness.module_text([form]) for form in list(harness.load())[::12]]
for k, text in enumerate(modules):
    Path(sys.argv[1], "ptx", str(k)).write_text(text)
