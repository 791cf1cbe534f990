"""Records what a device gives for Hopper's cases.

On an H100, `cd tests && python -m hopper.record` writes the recording, which has their digests.
With the arguments `FILE STEP PART`, it instead pickles the results of every STEPth case of a part.
Under `gridstride run --device sim`, the device is the simulator.
"""

import hashlib
import importlib
import json
import lzma
import pickle
import sys
from pathlib import Path

from hopper.driver import Driver

RECORDING = Path(__file__).with_name("h100.xz")
PARTS = ("maps", "copies", "products", "library")


def results_of(part, step=1):
    return dict(importlib.import_module(f"hopper.{part}").results(Driver(), step))


def digest(result):
    """A call's failure is kept as its words."""
    return result.decode() if result.startswith(b"error") else hashlib.md5(result).hexdigest()[:8]


def save(results):
    digests = {part: {k: digest(x) for k, x in each.items()} for part, each in results.items()}
    RECORDING.write_bytes(lzma.compress(json.dumps(digests).encode()))


def load():
    """For each part, the digests by the names of its cases."""
    return json.loads(lzma.decompress(RECORDING.read_bytes()))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        Path(sys.argv[1]).write_bytes(pickle.dumps(results_of(sys.argv[3], int(sys.argv[2]))))
    else:
        save({part: results_of(part) for part in PARTS})
