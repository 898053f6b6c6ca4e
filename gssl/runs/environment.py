"""The methods and devices on offer. Finding out takes torch, so a worker does it and the answers are stored."""

import os
import platform
import sys
from functools import cache
from importlib import metadata
from typing import ClassVar

import psutil

from gssl.errors import GsslError, choose
from gssl.methods import registry
from gssl.methods.card import Card
from gssl.runs.job import Getter, Job, Watcher
from gssl.store.entry import Entry


class DescribeMethod(Job[Card]):
    name: str
    hashes: dict[str, str]

    @property
    def activity(self) -> str:
        return f"Reading the method {self.name}"

    def make(self, entry: Entry, report: Watcher) -> None:
        entry.write_json("card", registry.load(self.name)[1].model_dump())

    def result(self) -> Card:
        return Card.model_validate(self.entry.read_json("card"))


def method_cards(get: Getter) -> dict[str, Card]:
    """Every method by name, in the order for lists. Shipped cards serve until their files change."""
    hashes, cards = registry.file_hashes(), []
    for name in hashes:
        card = registry.shipped_cards().get(name)
        cards.append(
            card if card and card.sources.items() <= hashes.items() else get(DescribeMethod(name=name, hashes=hashes))
        )
    return {card.name: card for card in sorted(cards, key=lambda card: card.order)}


def method_card(name: str, get: Getter) -> Card:
    cards = method_cards(get)
    return cards[choose("method", name, cards)]


class ListDevices(Job[dict[str, str]]):
    activity: ClassVar[str] = "Looking for a GPU"
    lane: ClassVar[str] = "training"
    machine: list[str]  # whatever could change the answer

    def make(self, entry: Entry, report: Watcher) -> None:
        from gssl.training.device import available

        entry.write_json("devices", available())

    def result(self) -> dict[str, str]:
        return self.entry.read_json("devices")


@cache
def _torch_version() -> str:
    return metadata.version("torch")


def devices(get: Getter) -> dict[str, str]:
    """Descriptions by device name, the preferred one first."""
    if _torch_version().endswith("+cpu") or sys.platform == "darwin":
        return {"cpu": "CPU"}
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "all")
    return get(ListDevices(machine=[platform.node(), f"{psutil.boot_time() // 60}", _torch_version(), visible]))


def choose_device(wanted: str, get: Getter) -> str:
    wanted = wanted.strip().lower()
    if wanted == "cpu":
        return wanted
    offered = list(devices(get))
    if wanted.startswith("cuda") and offered == ["cpu"]:
        raise GsslError(
            f"The device {wanted} is not available: torch {_torch_version()} sees no CUDA GPU here. Use cpu."
        )
    return offered[0] if wanted in ("auto", "cuda") else choose("device", wanted, offered)
