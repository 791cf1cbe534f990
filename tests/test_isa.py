"""Every form of every instruction, against what an H100 gave for the same operands."""

import numpy as np
import pytest
from binding import Stream, bf16
from cases import python
from isa import harness
from isa.references import REFERENCES

RECORDED = harness.load()
PARTS = 8
REALS = {"f16": np.float16, "bf16": bf16, "f32": np.float32, "f64": np.float64}


def values(bits, kind):
    dtype = np.dtype(REALS[kind.removesuffix("x2")])
    return bits.astype(harness.stored_type(kind)).view(dtype).astype("f8")


def is_close(form, given, got, expected):
    """Within the error that the PTX manual gives the approximate instruction."""
    (kind,), _, text = harness.parts(form)
    name, base = text.split(".")[0], kind.removesuffix("x2")
    x, got, expected = (values(each, kind) for each in (given[:, 0], got[0], expected[0]))
    relative = {"f16": 2**-9.9, "bf16": 2**-7, "f32": 2**-22, "f64": 2**-50}[base]
    absolute = {"f16": 2**-24, "bf16": 2**-133, "f32": 2**-148, "f64": 0}[base]
    if name in ("sin", "cos"):
        absolute = np.where(abs(x) <= np.pi, 2**-20.5, np.where(abs(x) < 314, 2**-14.7, 2))
    elif name == "lg2":
        absolute = 2**-22
    elif name == "tanh":
        relative = max(relative, 2**-11)
    elif "ftz.f64" in text:
        relative = 2**-19
    same = (got == expected) & (np.signbit(got) == np.signbit(expected))
    same |= np.isnan(got) & np.isnan(expected)
    near = np.isfinite(expected) & (abs(got - expected) <= relative * abs(expected) + absolute)
    return (same | near).reshape(len(given), -1).all(axis=1)


def mismatches(results, reference):
    for form, got in results:
        expected, given = reference[form], harness.inputs(form, got.shape[1])
        if ".approx" in form or "div.full" in form:
            right = is_close(form, given, got, expected)
        else:
            right = (got == expected).all(axis=0)
        if form.startswith("f64 f64 ="):
            # Where two NaNs meet, the one that comes out depends on how ptxas ordered the operands.
            nans = [np.isnan(each.astype("u8").view("f8")) for each in (given, got, expected)]
            right |= nans[0].any(axis=1) & (nans[1] & nans[2] | (got == expected)).all(axis=0)
        if not right.all():
            k, count = np.argmin(right), len(harness.parts(form)[1])
            words = [
                " ".join(f"{v:x}" for v in row)
                for row in (given[k, :count], got[:, k], expected[:, k])
            ]
            yield "{} is wrong {} times: {} gives {}, not {}".format(form, (~right).sum(), *words)


def check_part(part):
    forms = list(RECORDED)[part::PARTS]
    wrong = list(
        mismatches(harness.run(Stream("sim"), forms, RECORDED[forms[0]].shape[1]), RECORDED)
    )
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("part", range(PARTS))
def test_recorded_values(part):
    check_part(part)


def test_recorded_values_without_vector_instructions():
    code = "from test_isa import *; print(len([check_part(part) for part in range(PARTS)]))"
    assert python(code, GRIDSTRIDE_CPU_ISA="x86-64") == f"{PARTS}\n"


def worked_out(form, count):
    """What the form's function in references.py gives, laid out as a recording is."""
    results, sources, _ = harness.parts(form)
    rows = []
    for given in harness.inputs(form, count)[:, : len(sources)].tolist():
        answer = REFERENCES[form](*given)
        answers = answer if isinstance(answer, tuple) else (answer,)
        pairs = zip(answers, results, strict=True)
        rows.append([int(x) % 2 ** harness.register_bits(kind) for x, kind in pairs])
    return np.array(rows, np.uint64).T


def test_forms_that_have_references():
    count = 512
    expected = {form: worked_out(form, count) for form in REFERENCES}
    wrong = list(mismatches(harness.run(Stream("sim"), list(REFERENCES), count), expected))
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("part", range(PARTS))
def test_many_more_operands_beside_a_gpu(real_gpu, part):
    forms, count = list(RECORDED)[part::PARTS], 65536
    ours, theirs = (harness.run(s, forms, count) for s in (Stream("sim"), real_gpu))
    wrong = [line for a, b in zip(ours, theirs, strict=True) for line in mismatches([a], dict([b]))]
    assert not wrong, "\n".join(wrong)
