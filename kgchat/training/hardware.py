"""What makes a training step quick on the hardware at hand."""

import ctypes
import os
import platform

import torch
from torch import nn

from kgchat.runtime.torch_backend import best_device

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h


def has_bfloat16() -> bool:
    device = best_device()
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision() -> torch.autocast:
    """bfloat16 where the hardware computes it natively, which halves the time of a step."""
    return torch.autocast(best_device().type, torch.bfloat16, enabled=has_bfloat16())


def cast_frozen_layers(module: nn.Module) -> None:
    """Autocast would round the same weights again in every step."""
    for layer in module.modules() if has_bfloat16() else ():
        if isinstance(layer, nn.Linear) and not layer.weight.requires_grad:
            layer.bfloat16()


def reuse_memory() -> None:
    """Every batch has a new shape. So oneDNN's kernel caches would grow by gigabytes, and glibc
    would fetch each large tensor from the system anew, a page fault at a time."""
    for cache in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
