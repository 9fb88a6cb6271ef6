"""Write checksums of the files that dvc.yaml lists for the stage code_NAME."""

import sys
from pathlib import Path

import yaml

from gte.core.errors import friendly_errors
from gte.core.files import sha256, write_text


@friendly_errors()
def main(name: str) -> None:
    files = yaml.safe_load(Path("dvc.yaml").read_bytes())["stages"][f"code_{name}"]["deps"]
    lines = (f"{sha256(Path(file))}  {file}\n" for file in files)
    write_text(Path("build/code") / f"{name}.txt", "".join(lines))


if __name__ == "__main__":
    main(sys.argv[1])
