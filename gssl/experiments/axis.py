"""Chooses the x axis of a sweep's chart, and sorts the results into panels and series."""

from dataclasses import dataclass

from gssl.experiments.planning import assignments, with_details
from gssl.experiments.summary import AggregateResult, grouped
from gssl.methods.card import marked_title
from gssl.settings import Value

_STRUCTURES = {"structure=0": "Uniform heterophily", "structure=1": "Structured heterophily"}


@dataclass(frozen=True)
class Axis:
    """The x axis is a graph option such as homophily, or a method's setting. Without a name it lists the graphs."""

    name: str
    values: list[Value]
    of_settings: bool = False

    @classmethod
    def of(cls, results: list[AggregateResult]) -> "Axis":
        """Returns the axis of the first graph option that varies, or else of the first setting that does."""
        for of_settings in (False, True):
            points = [result.run.settings if of_settings else result.run.graph_options for result in results]
            names = dict.fromkeys(name for point in points for name in point)
            for name in sorted(names, key=lambda name: name != "homophily"):
                values = list(dict.fromkeys(point[name] for point in points if name in point))
                if len(values) > 1:
                    return cls(name, sorted(values) if _numeric(values) else values, of_settings)
        return cls("", list(dict.fromkeys(result.run.graph for result in results)))

    @property
    def numeric(self) -> bool:
        return _numeric(self.values)

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").capitalize()

    def x_of(self, result: AggregateResult) -> Value | None:
        """Returns a result's x value, or None if its method lacks the setting and so scores the same all along."""
        if not self.name:
            return result.run.graph
        return (result.run.settings if self.of_settings else result.run.graph_options).get(self.name)

    def panels(self, results: list[AggregateResult]) -> dict[str, list[AggregateResult]]:
        """Groups the results by their panel's title. Scores of different tasks or protocols share no panel."""
        planned = [result for result in results if result.spec] or results
        tasks = {result: result.spec.task.kind.title.lower() if result.spec else "" for result in planned}
        several_graphs = len({result.run.base_graph for result in planned}) > 1
        several_protocols = len({result.run.protocol for result in planned}) > 1
        several_tasks = len(set(tasks.values())) > 1

        def title(result: AggregateResult) -> str:
            words = [_STRUCTURES.get(option, option) for option in self._off_axis(result.run.graph_options)]
            words = [result.run.base_graph, *words] if several_graphs or not words else words
            details = [tasks[result] if several_tasks else "", result.run.protocol if several_protocols else ""]
            return with_details(", ".join(words) if self.name else "Test scores", details)

        return grouped(planned, title)

    def series_name(self, result: AggregateResult) -> str:
        title = with_details(result.run.title, self._off_axis(result.run.settings))
        return marked_title(title, result.spec is not None and result.spec.task.uses_labels)

    def _off_axis(self, point: dict[str, Value]) -> list[str]:
        return assignments({name: value for name, value in point.items() if name != self.name})


def _numeric(values: list[Value]) -> bool:
    return not any(isinstance(value, bool | str) for value in values)
