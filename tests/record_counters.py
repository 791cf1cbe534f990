"""Prints counters_h100.json. It needs an H100, nvcc and ncu."""

import collections
import csv
import json
import re
import subprocess
import tempfile
from pathlib import Path

METRICS = {
    "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum": "global_load_requests",
    "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum": "global_store_requests",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum": "global_load_sectors",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum": "global_store_sectors",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum": "shared_load_conflicts",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum": "shared_store_conflicts",
}


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def built(folder, name):
    source = Path(__file__).parent / "programs" / f"{name}.cu"
    output("nvcc", "-std=c++20", "-arch=sm_90", source, "-o", f"{folder}/{name}")
    return f"{folder}/{name}"


with tempfile.TemporaryDirectory() as folder:
    blocks = [int(line.split()[1]) for line in output(built(folder, "occupancy")).splitlines()]
    flags = "--csv --clock-control none --cache-control none --print-kernel-base mangled".split()
    text = output("ncu", *flags, "--metrics", ",".join(METRICS), built(folder, "patterns"))

totals = collections.defaultdict(collections.Counter)
for row in csv.DictReader(re.findall('^".*', text, re.M)):
    totals[row["Kernel Name"]][METRICS[row["Metric Name"]]] += int(
        row["Metric Value"].replace(",", "")
    )
print(json.dumps({"resident_blocks": blocks, "patterns": totals}, indent=1, sort_keys=True))
