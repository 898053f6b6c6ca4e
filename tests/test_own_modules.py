"""An ordinary torch module is a method: how it is built, called, trained and refused."""

from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from pydantic import Field
from scipy import sparse
from torch import nn
from torch_geometric.datasets import KarateClub
from torch_geometric.nn import GAE, DeepGraphInfomax, GCNConv

import gssl
from gssl.data import stored
from gssl.data.graph import Graph
from gssl.errors import GsslError
from gssl.experiments.space import default_space
from gssl.jobs.job import Job
from gssl.methods.own import classes
from gssl.runs import method_checks, reproduce
from gssl.runs.cards import method_card
from gssl.runs.estimate import estimate
from gssl.runs.own_class import method_name
from gssl.runs.spec import plan
from gssl.settings import Record, describe
from gssl.store.paths import ASSETS

pytestmark = pytest.mark.usefixtures("two_repeats")
PATH = Graph.build("path", 4, [[0, 1, 2], [1, 2, 3]], np.eye(4))


@pytest.fixture(autouse=True)
def forget(monkeypatch):
    """Keeps a test's classes from other tests, and gives a function that forgets them as a new process would."""

    def forget_classes():
        for name in ("_latest", "_earlier", "_after_running"):
            monkeypatch.setattr(classes, name, {})

    forget_classes()
    return forget_classes


class Plain(nn.Module):
    def __init__(self, features, hidden=4):
        super().__init__()
        self.conv, self.norm = GCNConv(features, hidden), nn.BatchNorm1d(hidden)

    def forward(self, x, edge_index):
        return F.dropout(self.norm(self.conv(x, edge_index)), 0.5, self.training)

    def loss(self, x, edge_index):
        return (self(x, edge_index) - x[:, :1]).square().mean()


def changed(**parts):
    return type("Changed", (Plain,), parts)


def train(kind, graph=PATH, **options):
    return gssl.train(kind, graph, **{"epochs": 2} | options)


def test_training_equals_the_usual_loop_on_a_pyg_graph():
    data = gssl.load("karate").to_pyg()
    torch.manual_seed(7)
    model = Plain(data.num_features, hidden=6)
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(5):
        optimiser.zero_grad()
        model.loss(data.x, data.edge_index).backward()
        optimiser.step()
    result = train(Plain, data, epochs=5, hidden=6, learning_rate=0.01, seed=7)
    assert np.array_equal(result.embedding, model.eval()(data.x, data.edge_index).detach())


def test_keywords_of_every_kind_reach_the_constructor():
    seen = {}

    class Many(Plain):
        def __init__(
            self, features, needed, sizes=(4, 2), top=None, norm="Batch", alpha=1, K=2, k=3, act=F.relu,
            lr=0.05, epochs=9, device=None, seed=0, direction="in", **more,
        ):  # fmt: skip
            super().__init__(features)
            seen.update(locals())

    given = {"needed": 8, "sizes": [3], "top": 0.5, "norm": None, "alpha": 0.5, "K": 5, "act": F.elu, "heads": 2}
    result = train(Many, seed=4, device="cpu", **given)
    expected = given | {"k": 3, "lr": 0.05, "epochs": 2, "device": torch.device("cpu"), "seed": 4, "direction": "in"}
    assert {key: (seen | seen["more"])[key] for key in expected} == expected
    assert "learning_rate" not in result.run.spec.settings and result.run.spec.direction == "to-sources"
    assert "partial(Many, act=elu, heads=2, norm=None)" in reproduce.python([result.run.spec], [None], [False])
    with pytest.raises(GsslError, match="no default for needed"):
        train(Many)
    with pytest.raises(GsslError, match="Did you mean 'alpha'"):
        train(Many, needed=1, alhpa=2)


def test_the_direction_reverses_or_symmetrises_the_edges_and_is_stated():
    class Senders(Plain):
        def forward(self, x, edge_index):
            return torch.zeros_like(x).index_add(0, edge_index[1], x[edge_index[0]])

    given = np.eye(4, k=-1)
    for direction, heard in {"to-sources": given, "to-targets": given.T, "both": given + given.T}.items():
        result = train(Senders, epochs=0, **{} if direction == "to-sources" else {"direction": direction})
        assert np.array_equal(result.embedding, heard) and f"({direction})" in result.run.spec.edges_note
    assert [train(name).run.spec.direction for name in ("dgmae", "dgi")] == ["to-targets", "both"]
    assert train(Senders, "karate", epochs=0).run.spec.edges_note == ""


class DGI(DeepGraphInfomax):
    def __init__(self, features, hidden=4):
        def shuffled(x, edge_index):
            return x[torch.randperm(len(x))], edge_index

        super().__init__(hidden, GCNConv(-1, hidden, cached=True), lambda z, *_: z.mean(0).sigmoid(), shuffled)

    def loss(self, x, edge_index):
        return super().loss(*self(x, edge_index))


class Links(GAE):
    def __init__(self, features):
        super().__init__(GCNConv(features, 4))

    def loss(self, x, edge_index):
        loss = self.recon_loss(self.encode(x, edge_index), edge_index)
        return {"loss": loss, "half": loss.item() / 2}


@pytest.mark.parametrize(("kind", "name", "curves"), [(DGI, "my-dgi", ["loss"]), (Links, "links", ["loss", "half"])])
def test_subclasses_of_pygs_models_learn(kind, name, curves):
    run = train(kind, "karate", epochs=10, learning_rate=0.05).run
    losses = run.history().losses
    assert run.spec.method == name and list(losses) == curves and losses["loss"][-1, 1] < losses["loss"][0, 1]


def test_nothing_carries_over_from_one_step_or_run_to_the_next():
    layer = nn.Linear(4, 4)
    before = layer.weight.clone()

    class Careless(Plain):
        def __init__(self, features, act=nn.PReLU()):  # noqa: B008
            super().__init__(features)
            self.layer, self.act = layer, act
            assert act.weight == 0.25

        def loss(self, x, edge_index):
            assert x.sum() == 4
            x[0] = 0
            return self.act(self.layer(x) - 9).sum()

    assert not train(Careless).cached and not train(Careless, seed=1).cached and torch.equal(layer.weight, before)


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (Plain(4), "not an instance"),
        (len, "subclass of torch.nn.Module"),
        (nn.Linear, r"needs a method forward\(self, x, edge_index\)"),
        (DeepGraphInfomax, r"but has loss\(self, pos_z"),
        (changed(__init__=lambda self: None), "first argument is the feature count"),
        (changed(loss=lambda self, x, e: 0.5), "not a float"),
        (changed(loss=lambda self, x, e: self(x, e)), r"not the shape \(4, 4\)"),
        (changed(loss=lambda self, x, e: {"a": self(x, e).sum()}), 'without the key "loss"'),
        (changed(loss=lambda self, x, e: x.sum()), "no gradient"),
        (changed(loss=lambda self, x, e: self(x, e).sum() * torch.nan), "not finite at epoch 1"),
        (changed(forward=lambda self, x, e: x.mean(0)), "a row for each of the 4 nodes"),
        (changed(loss=lambda self, x, e: 1 / 0), r"test_own_modules.py, line \d+: ZeroDivisionError"),
    ],
)
def test_a_mistake_is_named(method, cause):
    with pytest.raises(GsslError, match=cause):
        train(method)


def test_tuning_searches_every_number_of_a_module():
    class Weighted(Plain):
        def __init__(self, features, hidden=4, drop=0.2, tau=0.5, margin=1.0, heads=3, alpha=2.0):
            super().__init__(features, hidden)

    card = method_card(method_name(Weighted), Job.get)
    space = default_space(card, {setting.name: setting.default for setting in card.settings})
    supplied = {"epochs", "learning_rate", "weight_decay", "direction"}
    assert space.keys() == {"hidden", "drop", "tau", "margin", "alpha"} | supplied


def test_the_estimate_counts_a_modules_dense_features_and_its_hidden_size():
    nodes, features = 2000, 50_000
    words = sparse.eye_array(nodes, features, format="csr")
    graph = stored.store(Graph.build("words", nodes, np.array([[0], [1]]), words))
    narrow, wide = (plan(method_name(Plain), graph, Job.get, settings={"hidden": size}) for size in (8, 512))
    assert 4 * nodes * features < estimate(narrow, Job.get).memory < estimate(wide, Job.get).memory


def test_classes_of_one_name_stay_apart():
    one, other = changed(scale=1), changed(scale=2)
    assert [method_name(one), method_name(other, ["changed"])] == ["changed", "changed-2"]
    first = train(Plain)
    assert not train(partial(Plain, hidden=2)).cached and not first.run.outdated


def test_a_limit_may_be_excluded():
    class Settings(Record):
        tau: float = Field(0.5, gt=0, le=1)

    (tau,) = describe(Settings)
    assert tau.parse(1) == 1 and tau.allowed == "0 to 1, but not 0"
    with pytest.raises(GsslError, match="tau must be above 0"):
        tau.parse(0)


def test_to_pyg_has_the_features_that_methods_train_on():
    graph = Graph.build("bare", 4, PATH.edges)
    assert graph.to_pyg().x.shape == graph.inputs.shape


def test_pygs_karate_club_gets_random_splits_for_its_lone_training_mask():
    assert train(Plain, KarateClub()[0]).split.startswith("random")


def gpu_fault(name):
    checks = dict(method_checks.checks(method_card(name, Job.get)))
    return method_checks.fault_of(checks["nodes: ready for a GPU, dense features"])


@pytest.mark.parametrize(
    ("example", "old", "new", "cause"),
    [
        ("two_views", "", "", None),
        ("two_views", ", device=x.device", "", "line 22: RuntimeError: A tensor of the shape (120,) is left"),
        ("neighbour_guess", "self.tensor(rows)", "torch.from_numpy(rows.copy())", "left on the CPU"),
        ("neighbour_guess", "self.to(device)", "self", "weights are left on the CPU"),
    ],
)
def test_the_checks_find_what_is_left_on_the_cpu(example, old, new, cause, tmp_path):
    (tmp_path / "mine.py").write_text((ASSETS / f"plugins/{example}.py").read_text().replace(old, new))
    gssl.add_plugin(tmp_path / "mine.py")
    assert cause in gpu_fault("mine") if cause else gpu_fault("mine") is None


def test_indices_may_stay_on_the_cpu_as_on_a_gpu():
    assert gpu_fault(method_name(DGI)) is None and gpu_fault(method_name(Links)) is None
