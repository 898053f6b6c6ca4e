"""What can be known of a GPU without one."""

import copy
import weakref
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

import gssl
from gssl.methods import registry
from gssl.methods.base import Method
from gssl.nn import sparse
from gssl.training.tasks.choice import TaskSpec
from tests.conftest import random_graph
from tests.test_battery import CARDS, variant
from tests.test_layers import CPU

META = torch.device("meta")
HEADLINE = [(name, task) for name in ("dgmae", "cur-mgae", "caligcl", "sigma", "hetegcd") for task in CARDS[name].tasks]


class NoUploads(TorchFunctionMode):
    """Copying from the host waits for a GPU just as reading from it does."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        assert function not in (torch.tensor, torch.as_tensor, torch.from_numpy)
        return function(*args, **kwargs or {})


def on_meta(model, monkeypatch):
    """A copy whose tensors have shapes but no values, so that any attempt to read one fails."""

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
    given, kind = replace(made.trials[0], simrank_diagonal=lambda decay: np.ones(120)), registry.load(method)[0]
    model = kind(kind.Settings(width=8, epochs=200), given, CPU)
    for epoch in (19, 150):  # what is built once is built now, and CaliGCL's discriminator has had a lesson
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


def test_padding_leaves_cur_mgaes_loss_on_the_hidden_edges_alone(monkeypatch):
    kind = registry.load("cur-mgae")[0]
    model = kind(kind.Settings(), TaskSpec().make(variant()).trials[0], CPU)
    model.choose_mask(0)
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    pairs, weights = model.draw_hidden()
    hidden = model.whole.edges.pairs[:, model.roles > 0]
    assert len(weights) > hidden.shape[1] and weights.sum() == pytest.approx(1)
    assert sorted(map(sorted, pairs[:, weights > 0].T.tolist())) == hidden.T.tolist()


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


@pytest.mark.gpu
def test_a_gpu_is_usable_after_running_out_of_memory(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(registry.load("dgmae")[0], "step", lambda self, epoch: torch.empty(2**42, device=self.device))
        with pytest.raises(gssl.GsslError, match="Out of memory on cuda"):
            gssl.train("dgmae", "karate", epochs=2, device="cuda")
    assert np.isfinite(gssl.train("dgmae", "karate", epochs=2, device="cuda").embedding).all()
