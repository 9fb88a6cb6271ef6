"""dvc.yaml against the code's real imports, and the direction of those imports."""

import ast
import re
import subprocess
import sys

import pytest
import yaml
from source_imports import ROOT, closure, imported_modules, own_imports

from gte.pipeline.validation import SHARED_LAYERS

MODELS = yaml.safe_load((ROOT / "params.yaml").read_text())["models"]
SOURCE = sorted(path.relative_to(ROOT).as_posix() for path in (ROOT / "src" / "gte").rglob("*.py"))
SHARED = {f"src/gte/layers/{name}.py" for name in SHARED_LAYERS}
# A package may import its own files, the modules at the top, and these packages.
MAY_IMPORT = {
    "data": {"vision"},  # batches read a feature store
    "vision": {"data"},
    "layers": {"data"},
    "models": {"data", "layers"},
    "training": {"data", "vision", "layers", "models"},
    "analysis": {"data", "vision"},  # the store and the search for foils, which need no torch
    "report": {"data", "vision", "analysis"},
    "demo": {"data", "analysis"},
    "published": {"data", "analysis", "report"},
    "download": {"data"},
    "cli": {"data", "analysis", "report", "training", "download"},
}


def stages():
    for file in ("dvc.yaml", "published/dvc.yaml"):
        for name, stage in yaml.safe_load((ROOT / file).read_text())["stages"].items():
            if "foreach" not in stage and not name.startswith("code_"):
                yield pytest.param(name, stage["deps"], id=name)


@pytest.mark.parametrize(("name", "deps"), list(stages()))
def test_a_stage_lists_exactly_the_source_that_it_imports(name, deps):
    listed = {dep.removeprefix("../") for dep in deps}
    code = {dep for dep in listed if dep.startswith(("src/", "stages/"))}
    folders = tuple(f"{dep}/" for dep in code if (ROOT / dep).is_dir())
    assert {dep for dep in code if dep.endswith(".py")} == {
        file for file in closure(f"stages/{name}.py") if not file.startswith(folders)
    }


@pytest.mark.parametrize("entry", MODELS.values(), ids=MODELS)
def test_a_models_stages_watch_exactly_the_source_that_they_import(entry):
    defined = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]

    def watched(name):
        deps = [
            re.sub(r"\${item.(\w+)}", lambda m: entry[m[1]], d) for d in defined[name]["do"]["deps"]
        ]
        (stamp,) = (dep for dep in deps if dep.startswith("build/code/"))
        (writer,) = (stage for stage in defined.values() if stage.get("outs") == [stamp])
        return {dep for dep in deps + writer["deps"] if dep.endswith(".py")} - {
            "stages/checksums.py"
        }

    own = f"src/gte/models/{entry['arch']}.py", f"src/gte/layers/{entry['layers']}.py"
    assert watched("train") == closure("stages/train.py", *own)
    # The other two see the rest change through the saved model.
    later = closure("stages/evaluate.py", "stages/audit.py") - closure("stages/train.py")
    assert watched("evaluate") == watched("audit") == later - SHARED


def test_package_files_hold_no_code_so_no_stage_needs_to_list_them():
    for file in (ROOT / "src").rglob("__init__.py"):
        module = ast.parse(file.read_text(encoding="utf-8"))
        assert (len(module.body), bool(ast.get_docstring(module))) == (1, True), file


def test_imports_run_one_way():
    def package(file):
        return file.split("/")[2] if file.count("/") == 3 else None

    for file in SOURCE:
        assert file not in closure(*own_imports(file)), f"{file} imports itself in a cycle"
        if package(file):
            used = {package(other) for other in own_imports(file)} - {None, package(file)}
            assert used <= MAY_IMPORT[package(file)], file


def test_analysis_and_reports_never_import_torch():
    light = [f for f in SOURCE if f.split("/")[2] in ("analysis", "report", "published", "cli")]
    light.remove("src/gte/cli/predict.py")
    assert [file for file in closure(*light) if "torch" in imported_modules(file)] == []


def test_the_commands_help_loads_no_heavy_library():
    code = "import sys, gte.cli.main as m; m.parser().format_help(); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
