"""Writes the fuzzers' first inputs into the folder that is named."""

import sys
from pathlib import Path

import numpy as np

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

for name in ("expression", "npy"):
    Path(sys.argv[1], name).mkdir(parents=True, exist_ok=True)
for k, (text, array) in enumerate(zip(EXPRESSIONS, ARRAYS, strict=True)):
    Path(sys.argv[1], "expression", str(k)).write_text(text)
    np.save(Path(sys.argv[1], "npy", str(k)), array)
