"""Applies a GPU's rules to tensors on the CPU, so that `gssl check` finds data that was never moved to the device."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.parameter import is_lazy
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("cpu", 1)  # torch accepts this name, and never gives it to a tensor itself
_CPU = torch.device("cpu")
_MOVES = {"to", "cpu", "type_as", "as_tensor", "tensor", "new_tensor"}
_MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "view_as", "expand_as", "reshape_as", "backward"}
_INDEXING = {"__getitem__", "__setitem__", "index_put", "index_put_"}  # a GPU's tensor takes indices from the CPU


def _memory(tensor: Tensor) -> Any:
    """Returns what carries a tensor's mark. Its views, and a parameter that is made of it, share its storage."""
    with torch._C.DisableTorchFunction():
        return tensor.untyped_storage() if tensor.layout == torch.strided else tensor


def on_device(tensor: Tensor) -> bool:
    return getattr(_memory(tensor), "on_device", False)


class PretendGpu(TorchFunctionMode):
    """Marks the tensors that were put on `DEVICE` or computed there, and raises where they meet others."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        leaves = tree_leaves((args, kwargs))
        tensors = [leaf for leaf in leaves if isinstance(leaf, Tensor)]
        there = any(map(on_device, tensors))
        if there and function == Tensor.device.__get__:
            return DEVICE
        if there and function == Tensor.is_cpu.__get__:  # type: ignore[attr-defined]
            return False
        if name == "_parse_to":  # how a module reads the arguments of its `to`
            return function(*args, **kwargs)
        if there and name in ("numpy", "__array__") and not kwargs.get("force"):
            raise RuntimeError("A tensor on the device is turned into a NumPy array without .cpu().")

        named = [
            torch.device(leaf) for leaf in leaves if isinstance(leaf, torch.device | str) and str(leaf)[:3] == "cpu"
        ]
        if named or name == "cpu":
            there = DEVICE in named
        elif name in ("to", "type_as") and tensors:
            there = on_device(tensors[-1])
        elif there and name not in _MOVES | _MAY_MIX:
            left = [tensor for tensor in (tensors[:1] if name in _INDEXING else tensors) if not on_device(tensor)]
            if shape := next((tuple(tensor.shape) for tensor in left if tensor.ndim), None):
                raise RuntimeError(f"A tensor of the shape {shape} is left on the CPU. Move it to the device.")

        if named:
            args, kwargs = tree_map_only(torch.device, lambda _: _CPU, (args, kwargs))
        result = function(*args, **kwargs)
        if name in _MOVES and (not tensors or on_device(tensors[0]) != there):
            result, tensors = result if is_lazy(result) else result.clone(), []  # moving makes a copy
        given = [_memory(tensor) for tensor in tensors]
        for made in tree_leaves(result) if there else ():
            if isinstance(made, Tensor) and not any(_memory(made) is memory for memory in given):
                _memory(made).on_device = True
        return result
