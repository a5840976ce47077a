"""The CPU time of a removal as a farm's tasks, against that of one render.

    python benchmarks/farm.py plate.####.exr matte.####.exr [CHUNK]

Both run in this process, after a small shot has loaded the libraries and kernels. Every task opens
its own session, so it shares nothing but the disk cache. Start-up is timed on its own.
"""

import filecmp
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cleanplate.api import remove_graph, run_task, write_job

os.environ.setdefault("OPENIMAGEIO_OPTIONS", "threads=1,exr_threads=-1")


def cpu_seconds(work, *arguments, **options):
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


def main(plate, matte, chunk="24"):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def graph(name):
            return remove_graph(plate, matte, folder / name / "clean.####.exr")

        options = {"threads": 1, "device": "cpu"}
        with graph("warm").open() as session:
            first = session.frames("plate")[0]
        graph("warm").render(first, scale=0.1, cache=False, **options)
        local = cpu_seconds(graph("local").render, cache=folder / "local-cache", **options)
        print(f"one render: {local:.1f} s")

        options |= {"chunk": int(chunk), "cache": folder / "farm-cache"}
        job = write_job(graph("farm"), "openjd", folder / "job.yaml", **options)
        (job_file,) = folder.glob("*/job.json")
        total = 0
        for number, step in enumerate(job.steps, 1):
            seconds = sum(cpu_seconds(run_task, job_file, number, at) for at in step.tasks())
            print(f"{step.name}: {seconds:.1f} s in {len(step.tasks())} tasks")
            total += seconds
        names = os.listdir(folder / "local")
        same, _, _ = filecmp.cmpfiles(folder / "local", folder / "farm", names, shallow=False)
        print(f"all tasks: {total:.1f} s, {total / local:.2f} times one render")
        print(f"{len(same)} of {len(names)} frames are the same bytes")

        program = Path(sys.executable).with_name("cleanplate")
        done = [program, "task", job_file, f"--step={len(job.steps)}", f"--frame={first}"]
        subprocess.run(done, check=True, capture_output=True)
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"a process whose task is done already: {usage.ru_utime + usage.ru_stime:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
