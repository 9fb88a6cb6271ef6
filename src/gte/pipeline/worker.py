"""Running stages' commands one after another, with their output passed on line by line."""

import os
import re
import subprocess
import sys
from contextlib import suppress

from gte.core.console import note
from gte.pipeline.slots import Slot
from gte.runtime import warm_start

_OWN_STAGE = re.compile(
    r"(?P<python>[^;&|]* python -P) (\$GTE_LAUNCHER )?(?P<script>stages/\w+\.py( [\w.-]+)?)"
)


class Worker:
    def __init__(self, slot: Slot) -> None:
        self._variables = os.environ | slot
        self._warm: dict[tuple[str, str], subprocess.Popen[str]] = {}  # by command and folder

    def _start(self, command: str, folder: str, stdin: int) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            env=self._variables,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )

    def run(self, command: str, folder: str) -> int:
        """The command's exit status."""
        own = _OWN_STAGE.fullmatch(command)
        # macOS's own libraries do not survive a fork.
        if own and sys.platform == "linux" and not os.getenv("GTE_LAUNCHER"):
            key = f"{own['python']} -m {warm_start.__name__}", folder
            if key not in self._warm:
                self._warm[key] = self._start(*key, subprocess.PIPE)
            process = self._warm[key]
            with suppress(BrokenPipeError):  # It has failed, and its output says why.
                print(own["script"], file=process.stdin, flush=True)
        else:
            process = self._start(command, folder, subprocess.DEVNULL)
        for line in process.stdout or ():
            if line.startswith(warm_start.END):
                return int(line.removeprefix(warm_start.END))
            if line.strip():
                note(line.rstrip())
        return process.wait()

    def close(self) -> None:
        for process in self._warm.values():
            process.communicate()  # Its input ends, and so does it.
