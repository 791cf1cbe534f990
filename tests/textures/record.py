"""Runs cases on whichever driver is loaded: python -m textures.record FILE STRIDE [FAMILY...]

It takes every STRIDE-th case of each family, and saves the results in a .npz file.
"""

import sys

import numpy as np
from textures.cases import FAMILIES
from textures.driver import Driver


def cases_of(family, stride):
    return list(FAMILIES[family]())[::stride]


def main(path, stride, *families):
    driver = Driver()
    cases = [case for family in families or FAMILIES for case in cases_of(family, int(stride))]
    np.savez(path, **{case.name: driver.run(case) for case in cases})


if __name__ == "__main__":
    main(*sys.argv[1:])
