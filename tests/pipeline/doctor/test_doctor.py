"""`gte doctor`. Its clock is replaced, so nothing here is timed."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import yaml
from model_builders import CPU, spec_of
from source_imports import ROOT

from gte.core.runtime.distributed import World
from gte.layers import encoders
from gte.models import cross_encoder
from gte.pipeline.doctor import agreement, estimate, examine, machine, size, trial
from gte.pipeline.doctor.shapes import row_shapes
from gte.pipeline.progress import duration, side_by_side
from gte.pipeline.validation import Preset

SHAPES = row_shapes({"features": {"network": "timm/resnet18.a1_in1k"}})


@pytest.fixture(scope="module")
def small():
    whole = size.of_vsnli()
    return replace(whole, words=whole.words[:300], vector_width=8, sample=whole.sample[:300])


@pytest.fixture
def project(tmp_path, monkeypatch, small):
    """No data yet, a machine with room, and a clock by which all timed work takes a second."""
    values = yaml.safe_load((ROOT / "params.yaml").read_text(encoding="utf-8"))
    values |= {"dataset": "vsnli", "device": "cpu", "only": ["v_lstm"]}
    values["settings"]["lstm"]["quick"] |= {"patience": 2, "width": 8}
    values["presets"]["quick"]["seeds"] = [0, 1]
    (tmp_path / "params.yaml").write_text(yaml.safe_dump(values))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(size, "of_vsnli", lambda: small)
    monkeypatch.setattr(trial, "seconds_for", lambda work, repeat_for: (work(), 1)[1])
    monkeypatch.setattr(estimate, "_timed", lambda *_: estimate.Network(0.5, 10**6))
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**12))
    monkeypatch.setattr(machine, "host_memory", lambda: 10**12)


def failures(gte, *flags):
    assert gte("doctor", "--json", *flags) == 1
    return {c["name"]: c["detail"] for c in json.loads(gte.out)["checks"] if not c["passed"]}


def test_the_estimate_counts_vsnlis_steps_before_it_is_downloaded(project, gte):
    found = gte.json("doctor", "--jobs", 1)["estimate"]
    epoch = (545_620 + 9_842) / 64
    blind = (9_842 + 9_824) / 64
    visual = blind + (5 * 9_824 + 5 * (9_824 + 3_261) + 100 * 100) / 64
    assert list(found["models"]) == ["lstm", "v_lstm"]
    for bound, epochs in (("least_seconds", 3), ("most_seconds", 8)):
        expected = 31_783 * 0.5 + 2 * (2 * epochs * epoch + blind + visual)
        assert found[bound] == pytest.approx(expected)


def test_a_datasets_own_size_is_read(project, gte):
    assert gte("doctor", "--dataset", "demo", "--data-root", ROOT / "data") == 0
    assert "demo has 3,200 training pairs and 580 images" in gte.out
    assert "2 × 3 to 8 epochs of " in gte.out


def test_a_lack_of_disk_memory_or_git_fails(project, gte, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=5 * 10**9))
    monkeypatch.setattr(machine, "host_memory", lambda: 10**8)
    monkeypatch.setattr(shutil, "which", lambda name: None)
    found = failures(gte)
    assert list(found) == ["installation", "disk", "memory"]
    assert f"{2 * 2 * 31_783 * 50 * 512 / 1e9:.1f} GB for features" in found["disk"]


def test_a_package_that_is_too_old_or_absent_is_named(monkeypatch):
    needs = ["numpy>=1", "torch>=99", "no-such-package", 'other; extra == "dev"']
    monkeypatch.setattr(machine.metadata, "requires", lambda name: needs)
    old, absent = machine._unmet_requirements()
    assert old.startswith("torch>=99 is needed, and 2.")
    assert absent.startswith("no-such-package is needed, and none is")


def test_an_absent_gpu_fails_and_a_wrong_preset_is_a_mistake(project, gte, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert "PyTorch finds none" in failures(gte, "--device", "cuda")["device"]
    assert 'Did you mean "paper"' in gte.error("doctor", "--preset", "papre")


def test_a_model_that_crashes_is_named_and_left_out(project, gte, monkeypatch):
    def crash(*_):
        raise torch.OutOfMemoryError("out of memory\nat length")

    monkeypatch.setattr("gte.layers.fusion.VectorFusion.forward", crash)
    assert failures(gte) == {"v_lstm": "It fails on cpu: out of memory"}
    assert "v_lstm, which failed" in json.loads(gte.out)["estimate"]["left_out"]


def test_a_network_that_is_not_there_is_not_downloaded(project, gte, monkeypatch):
    monkeypatch.setattr(examine, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("gte.pipeline.model_choice.named_in_only", lambda _: ["cross_encoder"])
    found = gte.json("doctor")
    timed, details = found["estimate"], {c["name"]: c["detail"] for c in found["checks"]}
    assert "hf download distilbert/" in timed["left_out"][0]
    assert (timed["untimed"], timed["most_seconds"]) == (["cross_encoder"], None)
    assert "memory" not in details
    assert details["disk"].endswith("That leaves out cross_encoder.")
    assert gte("doctor") == 0
    assert "takes an estimated" not in gte.out


def test_a_transformer_is_timed_on_one_piece_for_each_word(project, gte, monkeypatch):
    spec, counts, read = spec_of("cross_encoder"), [], cross_encoder.Model.read

    def counting(model, texts):
        for pair in texts:
            counts.append((len(model.tokenizer.encode(*pair)), len(" ".join(pair).split()) + 3))
        return read(model, texts)

    monkeypatch.setattr("gte.pipeline.model_choice.named_in_only", lambda _: ["cross_encoder"])
    monkeypatch.setattr(examine, "read_spec", lambda *_: spec)
    monkeypatch.setattr(cross_encoder.Model, "read", counting)
    assert gte("doctor") == 0
    pieces, words = zip(*counts, strict=True)
    assert pieces == words


def test_outside_a_project_it_needs_no_data(project, gte, monkeypatch):
    Path("params.yaml").unlink()
    monkeypatch.setattr("gte.pipeline.model_choice.why_not", lambda _, name, task: name != "lstm")
    assert gte.json("doctor", "--device", "cpu")["dataset"] == "vsnli"


@pytest.mark.parametrize("section", ["models", "presets"])
def test_an_emptied_section_is_named(section, project, gte):
    file = Path("params.yaml")
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | {section: None}))
    assert f"{section} holds no settings" in gte.error("doctor")


def test_memory_says_how_many_jobs_fit():
    assert machine.memory("memory", [1, 5, 3], jobs=2, room=8).passed
    assert "Only 2 fit" in machine.memory("memory", [1, 5, 3], jobs=3, room=8).detail
    assert "batch_size" in machine.memory("memory", [1, 5, 3], jobs=1, room=4).detail


def test_a_large_batch_is_extrapolated_from_two_small_ones(small, tmp_path, monkeypatch):
    now, run = [0], trial.Stepper.run

    def slow(self, examples, plan, label):
        now[0] += 7 + 2 * len(plan[0])
        return run(self, examples, plan, label)

    monkeypatch.setattr(trial.Stepper, "run", slow)
    monkeypatch.setattr(trial, "predict_logits", lambda *_, plan: now.append(now.pop() + 1))
    monkeypatch.setattr(trial, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    one = trial.Trial(spec_of("lstm", batch_size=150), small, SHAPES, tmp_path)
    assert one.measure(World(CPU), False, 1).step == 7 + 2 * 150


def test_times_add_up_and_read_well():
    assert [side_by_side(times, 2) for times in ([4, 4, 4], [1, 9], [])] == [6, 9, 0]
    shown = list(map(duration, (0.5, 99.9, 150, 7200, 30 * 86_400)))
    assert shown == ["0.5 s", "100 s", "2.5 min", "2 h", "30 days"]


@pytest.mark.parametrize(
    ("stage", "name", "shape", "count"),
    [
        ("features", "vgg16", (224, 224), 31_783),
        ("regions", "resnet50", (1067, 800), 31_783),
        ("siglip_images", "vit_base_patch16_siglip_224", (224, 224), 31_783),
    ],
)
def test_each_feature_stage_times_its_own_network(
    stage, name, shape, count, params, small, monkeypatch
):
    timed = []
    monkeypatch.setattr(estimate, "_timed", lambda *a: timed.append(a) or estimate.Network(1, 0))
    cost = estimate.stage_cost(stage, params.section(Preset, "presets", "paper"), small, CPU)
    assert (*timed[0][:2], cost.seconds) == (name, shape, count)


class TestAgreement:
    """The CPU stands in for the device, where LSTMs then take CUDA's packed way."""

    @pytest.fixture
    def difference(self, small, tmp_path, monkeypatch):
        outcome, packed = agreement.outcome, encoders.packed

        def compare(name, fault=lambda x: x, bfloat16=False):
            packs = iter([False, True, True])

            def on_each_device(*arguments):
                is_second = next(packs)
                monkeypatch.setattr(encoders, "_packs", lambda values: is_second)
                return outcome(*arguments)

            monkeypatch.setattr(agreement, "outcome", on_each_device)
            monkeypatch.setattr(encoders, "packed", lambda *a, **k: [*map(fault, packed(*a, **k))])
            one = trial.Trial(spec_of(name, dropout=0.5), small, SHAPES, tmp_path)
            return agreement.differences(one, CPU, bfloat16)

        return compare

    @pytest.mark.parametrize("name", ["v_lstm", "v_bimpm", "v_esim", "siglip_esim", "esim_tree"])
    def test_rounding_passes_whatever_the_dropout(self, name, difference):
        assert max(gap.share for gap in difference(name)) < agreement.TOLERANCE / 10

    @pytest.mark.parametrize("fault", [lambda x: x.roll(1, 0), lambda x: x * torch.nan])
    def test_wrong_states_fail(self, fault, difference):
        assert difference("esim", fault)[0].share > agreement.TOLERANCE

    @pytest.mark.parametrize("factor", [1, -1, torch.nan])
    @pytest.mark.parametrize(
        "is_on", [lambda: torch.backends.cudnn.allow_tf32, lambda: torch.is_autocast_enabled("cpu")]
    )
    def test_a_fault_of_tf32_or_of_bfloat16_alone_fails(self, is_on, factor, difference):
        with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):  # Any CPU can emulate it.
            gaps = difference("lstm", lambda x: x * factor if is_on() else x, bfloat16=True)
        assert [gap.share > gap.tolerance for gap in gaps] == [False, factor != 1]

    def test_a_wrong_gradient_under_right_logits_fails(self, difference):
        gap, _ = difference("lstm", lambda x: x + 0.1 * (x - x.detach()))
        assert gap.share == pytest.approx(0.1, abs=0.01)
        assert gap.where.startswith("the gradient of encode.")

    @pytest.mark.parametrize("share", [0.001, 0.5])
    def test_the_command_fails_on_a_gpu_that_disagrees(self, share, project, gte, monkeypatch):
        measure = trial.Trial.measure
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
        monkeypatch.setattr("gte.pipeline.validation.use_device", lambda name: torch.device("cuda"))
        monkeypatch.setattr(
            trial.Trial, "measure", lambda one, *_: measure(one, World(CPU), False, 1)
        )
        gap = agreement.Difference(share, agreement.TOLERANCE, "the logits")
        monkeypatch.setattr(examine, "differences", lambda *_: [gap])
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "a GPU")
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (0, 80 * 10**9))
        status = gte("doctor", "--device", "cuda")
        assert "ok      GPU memory: 80.0 GB" in gte.out
        assert (status, "FAILED  agreement: lstm differs" in gte.out) == (share > 0.1, share > 0.1)
