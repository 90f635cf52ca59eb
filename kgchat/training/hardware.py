"""What makes a training step quick on the hardware at hand."""

import ctypes
import os
import platform

import torch
from torch import nn

from kgchat.runtime.torch_backend import best_device
from kgchat.training.processes import accelerator

_ASKED = {"fp16": torch.float16, "bf16": torch.bfloat16}
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h


def device_name() -> str:
    device = best_device()
    return torch.cuda.get_device_name() if device.type == "cuda" else device.type


def precision() -> torch.dtype:
    """What accelerate asks for; else bfloat16 where it is native, which halves a step's time."""
    launcher, device = accelerator(), best_device()
    if launcher and launcher.mixed_precision in _ASKED:
        return _ASKED[launcher.mixed_precision]
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def mixed_precision() -> torch.autocast:
    dtype = precision()
    return torch.autocast(best_device().type, dtype, enabled=dtype != torch.float32)


def cast_frozen_layers(module: nn.Module) -> None:
    """Autocast would round the same weights again in every step."""
    for layer in module.modules():
        if isinstance(layer, nn.Linear) and not layer.weight.requires_grad:
            layer.to(precision())


def reuse_memory() -> None:
    """Every batch has a new shape. So oneDNN's kernel caches would grow by gigabytes, and glibc
    would fetch each large tensor from the system anew, a page fault at a time."""
    for cache in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
