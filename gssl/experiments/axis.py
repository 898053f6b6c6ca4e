"""What a sweep runs along, and how its results fall into panels and series."""

from dataclasses import dataclass

from gssl.experiments.cells import assignments, detailed
from gssl.experiments.summary import Pooled, grouped
from gssl.settings import Value

_STRUCTURES = {"structure=0": "Uniform heterophily", "structure=1": "Structured heterophily"}


@dataclass(frozen=True)
class Axis:
    """An option of the dial or a setting. Without a name, it is the list of graphs."""

    name: str
    values: list[Value]
    of_settings: bool = False

    @classmethod
    def of(cls, results: list[Pooled]) -> "Axis":
        """The first of the dial's options, or else of the settings, that varies."""
        for of_settings in (False, True):
            points = [result.cell.grid if of_settings else result.cell.dial for result in results]
            for name in sorted(dict.fromkeys(name for point in points for name in point), key="homophily".__ne__):
                values = list(dict.fromkeys(point[name] for point in points if name in point))
                if len(values) > 1:
                    return cls(name, sorted(values) if _numeric(values) else values, of_settings)
        return cls("", list(dict.fromkeys(result.cell.graph for result in results)))

    @property
    def numeric(self) -> bool:
        return _numeric(self.values)

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").capitalize()

    def place(self, result: Pooled) -> Value | None:
        """Where the result lies. It is None for a method that lacks the setting, and so scores the same all along."""
        if not self.name:
            return result.cell.graph
        return (result.cell.grid if self.of_settings else result.cell.dial).get(self.name)

    def panels(self, results: list[Pooled]) -> dict[str, list[Pooled]]:
        """The results by their panel's title. Scores of different tasks or protocols share no panel."""
        planned = [result for result in results if result.spec] or results
        tasks = {result: result.spec.task.kind.title.lower() if result.spec else "" for result in planned}
        families, protocols = ({getattr(one.cell, part) for one in planned} for part in ("family", "protocol"))
        several_tasks = len(set(tasks.values())) > 1

        def title(result: Pooled) -> str:
            cell = result.cell
            words = [_STRUCTURES.get(option, option) for option in self._others(cell.dial)]
            words = [cell.family, *words] if len(families) > 1 or not words else words
            details = [tasks[result] if several_tasks else "", cell.protocol if len(protocols) > 1 else ""]
            return detailed(", ".join(words) if self.name else "Test scores", details)

        return grouped(planned, title)

    def series(self, result: Pooled) -> str:
        labels = "labels" if result.spec and result.spec.task.uses_labels else ""
        return detailed(result.cell.title, [*self._others(result.cell.grid), labels])

    def _others(self, point: dict[str, Value]) -> list[str]:
        return assignments({name: value for name, value in point.items() if name != self.name})


def _numeric(values: list[Value]) -> bool:
    return not any(isinstance(value, bool | str) for value in values)
