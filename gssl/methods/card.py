"""Pages and commands know a method by its card, which is plain data and needs no torch."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from gssl.errors import choose
from gssl.settings import Record, Setting, Value, resolve

PRESETS = ("quick", "paper")
USUAL_KEY_SETTINGS = 6
FIRST_BASELINE = 10  # in the order of lists
PROCEEDINGS = {
    "AAAI": "Proceedings of the AAAI Conference on Artificial Intelligence",
    "CVPR": "Proceedings of the IEEE/CVF Conference on Computer Vision and Pattern Recognition",
    "ICCV": "Proceedings of the IEEE/CVF International Conference on Computer Vision",
    "ICDE": "IEEE International Conference on Data Engineering",
    "ICLR": "International Conference on Learning Representations",
    "ICML": "Proceedings of the International Conference on Machine Learning",
    "KDD": "Proceedings of the ACM SIGKDD Conference on Knowledge Discovery and Data Mining",
    "NeurIPS": "Advances in Neural Information Processing Systems",
}


def marked_title(title: str, uses_labels: bool) -> str:
    """Adds "(labels)" to the title of a method that trains on labels."""
    return f"{title} (labels)" if uses_labels else title


class Rule(Record):
    """A rule of the quick preset gives settings to graphs whose label-free profile lies in each range [low, high)."""

    note: str
    settings: dict[str, Value]
    when: dict[str, tuple[float | None, float | None]] = Field(default_factory=dict)

    def holds(self, profile: Mapping[str, float]) -> bool:
        return all(
            (low is None or profile[fact] >= low) and (high is None or profile[fact] < high)
            for fact, (low, high) in self.when.items()
        )


class Paper(Record):
    key: str
    title: str
    venue: str  # a conference, or arXiv:ID
    year: int
    authors: str = ""
    series: str = ""
    volume: str = ""
    pages: str = ""
    code: str = ""  # a repository on GitHub

    @property
    def bibtex(self) -> str:
        fields = {"title": f"{{{self.title}}}", "author": self.authors, "year": self.year}
        if self.venue.startswith("arXiv"):
            kind = "misc"
            fields |= {"howpublished": self.venue, "eprint": self.venue.partition(":")[2], "archivePrefix": "arXiv"}
        else:
            kind = "inproceedings"
            fields["booktitle"] = PROCEEDINGS.get(self.venue, self.venue)
        fields |= {"series": self.series, "volume": self.volume, "pages": self.pages}
        fields["url"] = self.code and f"https://github.com/{self.code}"
        return f"@{kind}{{{self.key},\n" + "".join(f"  {k} = {{{v}}},\n" for k, v in fields.items() if v) + "}"


class Formula(Record):
    """A formula in LaTeX is shown for runs whose settings have the values in `when`."""

    latex: str
    when: dict[str, Value] = Field(default_factory=dict)


class Reported(Record):
    """A paper's test scores in %, by graph, for the task and split on which they compare with gssl's."""

    source: str
    task: str = "nodes"
    split: str | None = None
    scores: dict[str, float]


class About(Record):
    """A method's description and presets. Only `title` and `idea` are needed."""

    title: str
    idea: str
    formulas: tuple[Formula, ...] = ()
    paper: Paper | None = None
    fidelity: Literal[
        "follows the authors' code",
        "re-implemented from the paper",
        "re-implemented; defaults inferred",
        "reconstructed from a summary",
        "",
    ] = ""
    reading: str = ""  # what to bear in mind when looking at its curves
    tasks: tuple[str, ...] = ("nodes", "links")  # the usual one first
    uses_labels: bool = False
    mixes: bool = False  # it weighs signals on validation labels if there are any, and another run may join them
    deterministic: bool = False  # it draws no random numbers, so one seed tells as much as many
    dense_features: bool = False  # it holds even sparse features as a dense matrix, which its estimates must count
    # Whether it ignores edge weights, or the settings under which it does. None leaves that unstated.
    ignores_edge_weights: bool | dict[str, Value] | None = None
    fewest_edges: int = 0
    order: int = 100  # its place in lists
    key_settings: tuple[str, ...] = ()  # the four or five that the Train form shows before the others
    # The quick preset: the defaults, then every rule that holds, in order.
    quick: tuple[Rule, ...] = ()
    # The paper preset, by graph name. Graphs without an entry take that of the fallback, or else "any".
    published: dict[str, dict[str, Value]] = Field(default_factory=dict)
    published_note: str = ""
    fallback: str = ""
    collection_fallback: str = ""
    reported: tuple[Reported, ...] = ()


class Card(About):
    """A method's description, together with what is read from its code."""

    name: str
    sources: dict[str, str]  # the hash of each method file that it is built from
    settings: tuple[Setting, ...]
    uses_torch: bool = True  # without it, a method runs on the CPU

    @property
    def headline(self) -> bool:
        """Tells whether this is one of the methods that gssl is about, which come first in lists."""
        return self.order < FIRST_BASELINE

    @property
    def label(self) -> str:
        """The method's name in lists, which marks it if it trains on labels."""
        return marked_title(self.title, self.uses_labels)

    def settings_by_importance(self) -> tuple[list[Setting], list[Setting]]:
        """Divides the settings into the key ones and the others. Without `key_settings`, the first few are key."""
        by_name = {setting.name: setting for setting in self.settings}
        names = [name for name in self.key_settings if name in by_name] or list(by_name)[:USUAL_KEY_SETTINGS]
        return [by_name[name] for name in names], [setting for setting in self.settings if setting.name not in names]

    def running_formulas(self, settings: Mapping[str, Value]) -> list[str]:
        """Returns the LaTeX of the formulas that apply under these settings."""
        return [formula.latex for formula in self.formulas if formula.when.items() <= settings.items()]

    def resolve(
        self, preset: str, graph: str, profile: Mapping[str, float], overrides: Mapping[str, object]
    ) -> tuple[dict[str, Value], str]:
        """Returns every setting's value for a graph, and a note on where the preset's values come from."""
        values: dict[str, object] = {}
        if choose("preset", preset, PRESETS) == "quick":
            rules = [rule for rule in self.quick if rule.holds(profile)]
            for rule in rules:
                values |= rule.settings
            note = " ".join(rule.note for rule in rules)
        elif graph in self.published:
            values, note = dict(self.published[graph]), self.published_note
        elif fallback := (profile.get("graphs") and self.collection_fallback) or self.fallback:
            values = dict(self.published[fallback])
            note = f"No settings were published for this graph, so these are the ones for {fallback}, untuned."
        else:
            values, note = dict(self.published.get("any", {})), self.published_note
        return resolve(self.settings, {**values, **overrides}, f"setting of {self.name}"), note
