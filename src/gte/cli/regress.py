"""`gte regress`."""

from argparse import Namespace
from dataclasses import asdict

from gte.analysis.regress import regress
from gte.cli.output import show
from gte.params import Params
from gte.report.gate import gate_summary


def gate(arguments: Namespace) -> int:
    verdict = regress(arguments.base, Params.read())
    show(arguments, {"passed": verdict.passed, **asdict(verdict)}, gate_summary(verdict))
    return 0 if verdict.passed else 1
