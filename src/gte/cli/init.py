"""`gte init`."""

import shlex
from argparse import Namespace

from gte.cli.output import show
from gte.pipeline.project import create, is_project, refresh


def init(arguments: Namespace) -> None:
    folder, existed = arguments.folder, is_project(arguments.folder)
    notes = refresh(folder) if existed else create(folder)
    done = "now uses this installation's pipeline" if existed else "is a new project with the demo"
    lines = [f"{folder} {done}.", *notes, f"Next: cd {shlex.quote(str(folder))} && gte run"]
    show(
        arguments, {"folder": str(folder), "created": not existed, "notes": notes}, "\n".join(lines)
    )
