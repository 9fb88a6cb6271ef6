"""A process that loads the libraries once, and forks a copy of itself for each stage's script.

Loading PyTorch takes longer than most of the demo's stages. It reads a script and its arguments
from each line of standard input, and after the script's output prints END and its exit status.
"""

import importlib
import os
import runpy
import signal
import sys

END = "\0"

# Nothing here may start CUDA or OpenMP's threads, which a fork would not inherit.
_LIBRARIES = ("gte.runtime.quick_start", "torch._dynamo", "pandas", "pyarrow.parquet", "pydantic")


def main() -> None:
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # It is for the script to answer.
    for name in _LIBRARIES:
        importlib.import_module(name)
    for line in sys.stdin:
        child = os.fork()
        if not child:
            signal.signal(signal.SIGINT, on_interrupt)
            os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
            sys.argv = line.split()
            runpy.run_path(sys.argv[0], run_name="__main__")
            return
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        print(f"\n{END}{status}", flush=True)


if __name__ == "__main__":
    main()
