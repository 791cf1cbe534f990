"""Records what a GPU gives for every form: cd tests && python -m isa.record [FILE [CASES]]

The recording of the matrix instructions goes beside that file.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from binding import Stream
from isa import harness, matrix_harness
from isa.forms import candidates
from isa.matrix_forms import FORMS


def accepted(forms):
    with tempfile.TemporaryDirectory() as folder:
        while True:
            Path(folder, "forms.ptx").write_text(harness.module_text(forms))
            command = ["ptxas", "-arch=sm_90", "-O0", "forms.ptx"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            refused = {int(n) - 2 for n in re.findall(r"line (\d+); (?:error|fatal)", done.stderr)}
            if not refused:
                assert done.returncode == 0, done.stderr
                return forms
            forms = [form for k, form in enumerate(forms) if k not in refused]


def main(path=harness.RECORDING, count=512):
    forms = accepted(candidates())
    harness.save(path, dict(harness.run(Stream("cuda"), forms, int(count))), int(count))
    results = matrix_harness.run(Stream("cuda"), FORMS)
    digests = {form.text: matrix_harness.digest(got) for form, got in results}
    matrix_harness.save(Path(path).with_name(matrix_harness.RECORDING.name), digests)
    print(f"recorded {len(forms) + len(digests)} forms")


if __name__ == "__main__":
    main(*sys.argv[1:])
