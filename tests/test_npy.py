""".npy files, against NumPy's own reader and writer."""

import io
import os

import numpy as np
import pytest
from binding import DTYPES, Error, Stream, bf16, call
from cases import LAYOUTS, assert_same, laid_out, on_sim, sample


def write(path, values, version=None):
    with open(path, "wb") as file:
        np.lib.format.write_array(file, values, version)
    return path


def saved(s, array, path):
    call("array_save", s, os.fsencode(path), array)
    return np.load(path)


@pytest.mark.parametrize("dtype", [t for t in DTYPES if t != bf16], ids=str)
def test_loads_what_numpy_saves(s, rng, tmp_path, dtype):
    for k, shape in enumerate([(), (0,), (2, 0, 3), (7,), (3, 4, 5), (2,) * 8]):
        values = sample(rng, shape, dtype)
        for order in "CF":
            for endian in "<>":
                stored = values.astype(dtype.newbyteorder(endian), order=order)
                array = s.load(write(tmp_path / "in.npy", stored, (1 + k % 3, 0)))
                assert_same(array.get(), values)
        assert_same(saved(s, array, tmp_path / "out.npy"), values)


def test_bfloat16_is_saved_as_ml_dtypes_saves_it(s, rng, tmp_path):
    values = sample(rng, 9, bf16)
    array = s.load(write(tmp_path / "in.npy", values))
    assert_same(array.get(), values)
    assert_same(saved(s, array, tmp_path / "out.npy").view(bf16), values)


@on_sim(0)
@pytest.mark.parametrize("layout", LAYOUTS[:2] + LAYOUTS[-1:])
def test_files_larger_than_the_buffer(s, rng, tmp_path, layout):
    values = sample(rng, (2, 1500, 1501), "i4")
    assert_same(saved(s, s.put(laid_out(values, layout)), tmp_path / "out.npy"), values)
    assert_same(s.load(write(tmp_path / "in.npy", values.astype(">i4"))).get(), values)


@pytest.mark.filterwarnings("ignore:Stored array in format")
@pytest.mark.parametrize("align", [False, True])
@pytest.mark.parametrize("name", ["mass", "d\xe9j\xe0 'vu'", "\u8d28\u91cf"])
def test_structs(s, rng, tmp_path, align, name):
    values = np.zeros(11, np.dtype([("id", "u1"), (name, ">f8"), ("v", "<c8", (2,))], align=align))
    for field in values.dtype.names:
        values[field] = sample(rng, values[field].shape, values[field].dtype)
    array = s.load(write(tmp_path / "in.npy", values))
    again = saved(s, array, tmp_path / "out.npy")
    assert again.dtype.names == values.dtype.names
    for field in values.dtype.names:
        assert (array.view("field", field.encode()).get() == values[field]).all()
        assert (again[field] == values[field]).all()


def with_header(text, data=b""):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode() + data


def header(descr="'<f4'", shape="(2,)", data=bytes(8)):
    return with_header(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n", data)


def test_headers_as_other_writers_spell_them(s, tmp_path):
    text = '{"shape":( 1L,2L ),"fortran_order":True,"descr":"u1"}'
    (tmp_path / "a.npy").write_bytes(with_header(text, b"\x01\x02") + header())
    assert s.load(tmp_path / "a.npy").get().tolist() == [[1, 2]]


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "not a .npy file"),
        (b"1,2,3\n4,5,6\n", "not a .npy file"),
        (b"PK\x03\x04" + bytes(30), "a .npz archive"),
        (b"\x93NUMPY\x04\x00" + bytes(30), "version is 4.0"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "claims 4294967295 bytes"),
        (header(data=bytes(7)), r"truncated: its header promises \(2,\) of f32, which is 8 bytes"),
        (header(data=bytes(12)), "extra bytes at its end"),
        (header(shape="(1000000000000,)"), "truncated"),
        (header(shape="(4294967296, 4294967296)"), r"past the limit of 2\^60"),
        (header(shape="(99999999999999999999,)"), "expected an extent"),
        (header(shape="(-2,)"), "expected an extent"),
        (header(shape=str((1,) * 9)), "limit of 8 dimensions"),
        (header(descr="'|O'"), r"the dtype '\|O' is not supported"),
        (header(descr="'<U3'"), "the dtype '<U3' is not supported"),
        (header(descr="[('a', [('b', '<f4')])]"), "a struct within a struct"),
        (header(descr="[('a', '<f4'), ('a', '<f4')]"), "two fields are named 'a'"),
        (header(descr="[('a', '<f8', (9999,))]"), "1 to 4096 bytes"),
        (with_header("{'descr': '<f4', 'shape': ()}"), "lacks one of"),
        (with_header("{'shape': (), 'shape': ()}"), "repeated key 'shape'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(s, tmp_path, content, message):
    (tmp_path / "bad.npy").write_bytes(content)
    with pytest.raises(Error, match="FORMAT gs_array_load: .*bad.npy: .*" + message):
        s.load(tmp_path / "bad.npy")


def test_every_truncation_is_refused(s, tmp_path):
    whole = io.BytesIO()
    np.save(whole, np.arange(4))
    for length in range(whole.tell()):
        (tmp_path / "cut.npy").write_bytes(whole.getvalue()[:length])
        with pytest.raises(Error, match="truncated|not a .npy file"):
            s.load(tmp_path / "cut.npy")


def test_saving_follows_a_link_and_keeps_the_mode(s, tmp_path):
    target = write(tmp_path / "target.npy", np.arange(3))
    target.chmod(0o640)
    (tmp_path / "link.npy").symlink_to(target)
    saved(s, s.put(np.arange(5)), tmp_path / "link.npy")
    assert np.load(target).size == 5 and target.stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir(tmp_path)) == ["link.npy", "target.npy"]
    with pytest.raises(Error, match="IO gs_array_save: cannot write .*: No such file"):
        saved(s, s.put(np.arange(5)), tmp_path / "no" / "such.npy")


def random_name(rng):
    """Of characters that Python's repr writes as they are, and of those that it escapes."""
    pool = "ab'\"\\\t\n\r\a\x1b\x7f\x85\xa0\xad\xe9\u0394\u200b\u2028\U0001f600\U000e0001 ,()x41"
    return "".join(rng.choice(list(pool), rng.integers(1, 6)))


def test_names_of_fields_are_numpys(rng, tmp_path):
    s = Stream("cpu")
    for _ in range(100):
        names = list(dict.fromkeys(random_name(rng) for _ in range(3)))
        titles = [None, "title " + random_name(rng), (1, b"')", [2.5])][: len(names)]
        formats = ["<i4"] * len(names)
        values = np.ones(2, dict(names=names, formats=formats, titles=titles))
        array = s.load(write(tmp_path / "in.npy", values, (3, 0) if rng.random() < 0.5 else None))
        assert list(array.dtype.names) == names
        back = saved(s, array, tmp_path / "out.npy")
        assert list(back.dtype.names) == names and back.tobytes() == values.tobytes()


@pytest.mark.parametrize(
    "literal, outcome",
    [
        (r"u'a\101\x42\u0043\q'", r"aABC\q"),
        (r"'a\x00'", "U\\+0000, which is not supported"),
        (r"'\ud800'", "U\\+D800, which is not supported"),
        (r"'\x4'", "needs 2 hex digits"),
        (r"'\N{DASH}'", "is not supported"),
        ("('title'", "the header is damaged"),
    ],
)
def test_names_that_numpy_does_not_write(tmp_path, literal, outcome):
    header = f"{{'descr': [({literal}, '|u1')], 'fortran_order': False, 'shape': (), }}\n".encode()
    path = tmp_path / "in.npy"
    path.write_bytes(b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + b"\7")
    if literal.startswith("u"):
        assert Stream("cpu").load(path).dtype.names == (outcome,)
    else:
        with pytest.raises(Error, match="FORMAT .*" + outcome):
            Stream("cpu").load(path)
