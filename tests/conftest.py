import json

import pytest
from builders import DEMO, SHARED
from hypothesis import HealthCheck, settings

from gte.cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def _shared(name):
    if not (SHARED / name).is_dir():
        pytest.skip(f"{name} is not in ../shared/data; its licence keeps it out of the project")
    return SHARED / name


@pytest.fixture(scope="session")
def sample():
    return _shared("vsnli-sample")


@pytest.fixture(scope="session")
def authors():
    return _shared("published")


@pytest.fixture(scope="session")
def demo_test():
    from gte.data.snli import read_snli

    return read_snli(DEMO / "snli_1.0_test.jsonl.gz").labelled


@pytest.fixture(scope="session")
def resnet_weights(tmp_path_factory):
    """Seeded weights in a local file, so that no test needs the network."""
    import torch
    import torchvision
    from safetensors.torch import save_file

    torch.manual_seed(0)
    network = torchvision.models.resnet18()
    network(torch.randn(8, 3, 64, 64))  # gives the batch norms statistics to fold
    file = tmp_path_factory.mktemp("resnet18") / "model.safetensors"
    save_file(network.state_dict(), file)
    return file


class Command:
    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, *arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        self.out, self.err = self.capsys.readouterr()
        return status

    def json(self, *arguments):
        assert self(*arguments, "--json") == 0, self.err
        return json.loads(self.out)

    def error(self, *arguments):
        assert self(*arguments) == 2, self.out
        assert self.out == ""
        return self.err


@pytest.fixture
def gte(capsys):
    return Command(capsys)
