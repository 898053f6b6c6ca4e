"""Tests what can be known of gssl's use of a GPU without one."""

import copy
import warnings
import weakref
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

import gssl
from gssl.jobs.job import Job, unwatched
from gssl.methods import registry
from gssl.methods.base import Method
from gssl.nn.kernels import sparse
from gssl.runs import devices, doctor
from gssl.tasks.spec import TaskSpec
from gssl.training import device, gpu
from tests.conftest import random_graph
from tests.test_layers import CPU
from tests.test_method_checks import CARDS, variant

META = torch.device("meta")
HEADLINE = [(name, task) for name in ("dgmae", "cur-mgae", "caligcl", "sigma", "hetegcd") for task in CARDS[name].tasks]


class NoUploads(TorchFunctionMode):
    """Fails on any copy from the host, which waits for a GPU just as reading from it does."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        assert function not in (torch.tensor, torch.as_tensor, torch.from_numpy)
        return function(*args, **kwargs or {})


def on_meta(model, monkeypatch):
    """Returns a copy whose tensors have shapes but no values, so that any attempt to read one fails."""

    def moved(tensor, memo):
        return torch.empty_like(tensor, device=META).requires_grad_(tensor.requires_grad)

    for kind in (torch.Tensor, torch.nn.Parameter):
        monkeypatch.setattr(kind, "__deepcopy__", moved)
    # These two kernels are missing on the meta device. The sizes of their results follow from shapes alone.
    monkeypatch.setattr(sparse, "_sampled_dots", lambda pattern, first, _: first.new_empty(len(pattern.rows)))
    monkeypatch.setattr(sparse.Pattern, "reduce_rows", lambda self, values, how="": values.new_empty(self.shape[0]))
    return copy.deepcopy(model, {id(CPU): META, id(model.given): model.given})


@pytest.mark.parametrize(("method", "task"), [pair for pair in HEADLINE if pair[1] != "graphs"])
@pytest.mark.parametrize("density", [0.05, 0.9])
def test_an_epoch_never_waits_for_the_device(method, task, density, monkeypatch):
    graph = variant(features=random_graph(0, 120, features=100, density=density).features)
    made = TaskSpec(name=task, split="own" if CARDS[method].uses_labels else None, known=(0, 1)).make(graph)
    given = replace(made.trials[0], simrank_diagonal=lambda decay: np.ones(120))
    kind = registry.load(method)[0]
    model = kind(kind.Settings(width=8, epochs=200), given, CPU)
    for epoch in (19, 150):  # what is built once is built now, and CaliGCL's discriminator has been trained
        model.step(epoch)
    model = on_meta(model, monkeypatch)
    with NoUploads():
        assert all(scalar.is_meta for scalar in model.step(154).values())  # an epoch with a validation check


def test_the_device_itself_chooses_the_same_checkpoint(monkeypatch):
    model = Method(None, None, CPU)
    model.weight = torch.nn.Parameter(torch.zeros(2))
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    for epoch, better in enumerate([True, False, True, False], start=1):
        model.weight.data += 1
        model.keep(epoch, when=torch.tensor(better))
    assert model.checkpoint[0] == 3 and model.checkpoint[1]["weight"].tolist() == [3, 3]


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError("DefaultCPUAllocator: can't allocate memory")]
)
def test_out_of_memory_names_a_remedy_frees_the_model_and_lets_the_next_run_work(monkeypatch, error):
    models = []

    def fail(self, epoch):
        models.append(weakref.ref(self))
        raise type(error)(*error.args)

    with monkeypatch.context() as patch:
        patch.setattr(registry.load("dgmae")[0], "step", fail)
        with pytest.raises(gssl.GsslError, match=r"Out of memory on cpu.*sample_nodes") as refusal:
            gssl.train("dgmae", "karate", epochs=2, device="cpu")
    assert refusal.value and models[0]() is None
    assert not gssl.train("dgmae", "karate", epochs=2, device="cpu").cached


@pytest.fixture
def gpus(monkeypatch):
    """Gives a way to pretend that torch has CUDA and sees GPUs, each of which raises the given error, if any."""

    def install(*errors):
        def exercise(tried):
            if errors[tried.index]:
                raise RuntimeError(errors[tried.index])

        monkeypatch.setattr(devices, "_torch_version", lambda: "2.13.0+cu130")
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(errors))
        monkeypatch.setattr(torch.cuda, "get_device_name", "Card {}".format)
        monkeypatch.setattr(gpu, "_exercise", exercise)
        devices.TryGpus.here().entry.remove()

    monkeypatch.setattr(devices.sys, "platform", "linux")
    return install


NO_KERNEL = "CUDA error: no kernel image is available for execution on the device\nMore advice."


def test_auto_picks_the_first_gpu_that_works(gpus):
    gpus(None, None)
    chosen = [devices.choose_device(name, Job.get) for name in ("auto", "CUDA", "cuda:1", "cpu")]
    assert chosen == ["cuda:0", "cuda:0", "cuda:1", "cpu"]
    gpus(NO_KERNEL, "CUDA error: out of memory")
    assert devices.choose_device("auto", Job.get) == "cuda:1"


def test_a_method_without_torch_runs_on_the_cpu_and_tries_no_gpu_unless_one_is_named(gpus):
    gpus(None)
    assert gssl.train("raw", "karate").device == "cpu" and not devices.TryGpus.here().done
    assert gssl.train("raw", "karate", device="cuda").device == "cpu"
    with pytest.raises(gssl.GsslError, match="cuda:7"):
        gssl.train("raw", "karate", device="cuda:7")


def test_auto_says_why_it_falls_back_and_tries_again_later(gpus, caplog, monkeypatch):
    gpus(NO_KERNEL)
    assert devices.choose_device("auto", Job.get) == "cpu"
    assert "cannot use GPU 0 (Card 0): CUDA error: no kernel image" in caplog.text
    with pytest.raises(gssl.GsslError, match=r"not available: .*no kernel image .* device\. Use cpu\.$"):
        devices.choose_device("cuda", Job.get)
    monkeypatch.setattr(gpu, "_exercise", lambda tried: None)
    monkeypatch.setattr(devices, "RETRY_SECONDS", -1)
    assert devices.choose_device("auto", Job.get) == "cuda:0"


def test_a_driver_that_is_too_old_is_named(gpus, monkeypatch):
    gpus()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: warnings.warn("The driver is too old.", stacklevel=1))
    assert devices.why_not_gpu(Job.get) == "torch cannot start CUDA: The driver is too old."


def test_the_trial_of_a_gpu_is_valid_torch():
    assert gpu._exercise(CPU) == 64


def test_a_gpus_memory_is_returned_after_a_job(monkeypatch):
    calls = []
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    for name in ("set_device", "synchronize", "empty_cache"):
        monkeypatch.setattr(torch.cuda, name, lambda *_, name=name: calls.append(name))
    with device.using("cuda:1"):
        assert calls == ["set_device"]
    assert calls[-1] == "empty_cache"


def test_a_failed_jobs_tensors_are_freed_before_the_gpus_memory_is_returned(monkeypatch):
    tensors = []
    freed = []

    def fail():
        tensor = torch.zeros(1)
        tensors.append(weakref.ref(tensor))
        raise ValueError

    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "set_device", lambda name: None)
    monkeypatch.setattr(torch.cuda, "synchronize", lambda: None)
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: freed.append(tensors[0]() is None))
    with pytest.raises(ValueError), device.using("cuda:0"):
        fail()
    assert freed == [True]


def test_the_doctor_trains_each_headline_method_and_names_what_fails(monkeypatch, home):
    def fail(self, epoch):
        raise gssl.GsslError("It broke.")

    monkeypatch.setattr(doctor, "GRAPH", "words:homophily=0.9,nodes=200")
    monkeypatch.setattr(doctor.WorkerProcess, "run", lambda worker, request: Job.of_request(request).execute())
    monkeypatch.setattr(registry.load("sigma")[0], "step", fail)
    found = doctor.diagnose("cpu", unwatched)
    assert {check.check: check.fault for check in found.checks} == dict.fromkeys(
        ["Store", "Device", "DGMAE", "Cur-MGAE", "CaliGCL", "HeteGCD"]
    ) | {"SIGMA": "It broke."}
    assert found.device == "cpu" and found.checks[2].scores["cpu"] > 0.8 and not (home / "runs").exists()


@pytest.mark.gpu
def test_the_doctor_finds_a_gpu_in_agreement_with_the_cpu():
    found = doctor.diagnose("cuda", unwatched)
    assert [check for check in found.checks if check.fault] == [] and found.checks[-1].speed_up > 0


@pytest.mark.gpu
def test_a_gpu_is_usable_after_running_out_of_memory(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(registry.load("dgmae")[0], "step", lambda self, epoch: torch.empty(2**42, device=self.device))
        with pytest.raises(gssl.GsslError, match="Out of memory on cuda"):
            gssl.train("dgmae", "karate", epochs=2, device="cuda")
    assert np.isfinite(gssl.train("dgmae", "karate", epochs=2, device="cuda").embedding).all()
