"""The methods and devices on offer. Finding out takes torch, so a worker does it and the answers are stored."""

import os
import platform
import sys
import sysconfig
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, ClassVar

import psutil

from gssl.errors import GsslError, choose
from gssl.methods import plugins, registry
from gssl.methods.card import Card
from gssl.runs.job import Getter, Job, Watcher
from gssl.store.entry import Entry


class DescribeMethod(Job[Card | str]):
    """Gives the card, or what is wrong with the method's file."""

    name: str
    state: list[Any]  # whatever could change the answer

    @property
    def activity(self) -> str:
        return f"Reading the method {self.name}"

    def make(self, entry: Entry, report: Watcher) -> None:
        try:
            entry.write_json("card", registry.load(self.name)[1].model_dump())
        except GsslError as error:
            entry.write_json("card", str(error))

    def result(self) -> Card | str:
        written = self.entry.read_json("card")
        return written if isinstance(written, str) else Card.model_validate(written)


def described(name: str, get: Getter) -> Card:
    """Shipped cards serve until their files change."""
    return _described(name, registry.file_hashes(), get)


def _described(name: str, hashes: dict[str, str], get: Getter) -> Card:
    card = registry.shipped_cards().get(name)
    if card and card.sources.items() <= hashes.items():
        return card
    installed = Path(sysconfig.get_path("purelib")).stat().st_mtime  # a missing package may have come since
    if isinstance(found := get(DescribeMethod(name=name, state=[hashes, installed])), str):
        raise GsslError(found)
    return found


def cards_and_faults(get: Getter) -> tuple[dict[str, Card], dict[str, str]]:
    """Every working method by name, in the order for lists, and what is wrong with each broken plugin."""
    hashes, cards, faults = registry.file_hashes(), [], {}
    for name, file in plugins.files().items():
        if name in registry.built_in() or name == registry.ADDED:
            faults[file.name] = f"{name} is a built-in method. Rename the file."
        elif name not in hashes:
            faults[name] = f"{file.name} is not there."
    for name in hashes.keys() - {registry.ADDED}:
        try:
            cards.append(_described(name, hashes, get))
        except GsslError as error:
            faults[name] = str(error)
    return {card.name: card for card in sorted(cards, key=lambda card: (card.order, card.name))}, faults


def method_card(name: str, get: Getter) -> Card:
    return described(
        choose("method", name, [other for other in registry.file_hashes() if other != registry.ADDED]), get
    )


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
