"""What a process and its children use, on Linux."""

import os
from pathlib import Path


def family(pid):
    children = " ".join(path.read_text() for path in Path(f"/proc/{pid}").glob("task/*/children")).split()
    return [pid, *(member for child in children for member in family(child))]


def cpu_s(pid):
    stats = (Path(f"/proc/{member}/stat").read_text().rpartition(")")[2].split() for member in family(pid))
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def memory_mb(pid, key):
    lines = (
        line
        for member in family(pid)
        for line in Path(f"/proc/{member}/smaps_rollup").read_text().splitlines()
    )
    return sum(int(line.split()[1]) for line in lines if line.startswith(key)) / 1024


def count_of(pid, kind):
    """Of one process's threads ("task") or file handles ("fd")."""
    return len(list(Path(f"/proc/{pid}/{kind}").iterdir()))
