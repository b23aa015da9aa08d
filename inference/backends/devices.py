"""Choosing torch's hardware, and the fastest precision that it has in silicon."""

from dataclasses import dataclass

import torch

from ...errors import LipwrightError


@dataclass(frozen=True)
class Device:
    name: str
    dtype: torch.dtype

    def __str__(self) -> str:
        hardware = torch.cuda.get_device_name() if self.name == "cuda" else self.name.upper()
        return f"{hardware}, {str(self.dtype).removeprefix('torch.')}"


def present_devices() -> list[str]:
    """The best comes first."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [*filter(present.get, present), "cpu"]


def choose_device(wanted: str = "auto") -> Device:
    name = present_devices()[0] if wanted in ("auto", "gpu") else wanted
    if name not in present_devices():
        raise LipwrightError(
            f"torch {torch.__version__} finds no {name} device here. Choose the device auto or cpu."
        )
    return Device(name, _fastest_dtype(name))


def _fastest_dtype(name: str) -> torch.dtype:
    """Emulated half precision is slower than float32, so ask for the instructions themselves."""
    if name == "cuda":
        has_tensor_cores = torch.cuda.get_device_capability() >= (7, 0)
        return torch.float16 if has_tensor_cores else torch.float32
    if name == "mps":
        return torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
