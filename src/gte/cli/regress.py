"""`gte regress`."""

from argparse import Namespace
from dataclasses import asdict

from gte.cli.output import show
from gte.core.params import Params
from gte.pipeline.gate_summary import gate_summary
from gte.pipeline.regress import regress


def gate(arguments: Namespace) -> int:
    verdict = regress(arguments.base, Params.read())
    show(arguments, {"passed": verdict.passed, **asdict(verdict)}, gate_summary(verdict))
    return 0 if verdict.passed else 1
