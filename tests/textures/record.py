"""Runs the cases on whichever driver is loaded, and saves their results.

On an H100: cd tests && python -m textures.record textures/h100.xz
A further argument N takes only every Nth case of each family.
"""

import io
import lzma
import sys
from pathlib import Path

import numpy as np
from textures.cases import FAMILIES
from textures.driver import Driver

RECORDING = Path(__file__).with_name("h100.xz")


def save(path, results):
    plain = io.BytesIO()
    np.savez(plain, **results)
    Path(path).write_bytes(lzma.compress(plain.getvalue(), preset=9 if path == RECORDING else 0))


def load(path):
    return np.load(io.BytesIO(lzma.decompress(Path(path).read_bytes())))


def main(path, stride=1):
    driver = Driver()
    cases = [case for family in FAMILIES for case in list(family())[:: int(stride)]]
    save(Path(path).resolve(), {case.name: driver.run(case) for case in cases})


if __name__ == "__main__":
    main(*sys.argv[1:])
