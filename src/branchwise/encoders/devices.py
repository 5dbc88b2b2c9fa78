"""Where a network runs, in what precision, and what to do when its memory runs out."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from branchwise.support.errors import InputError, format_count, quote
from branchwise.support.option_names import spell_pair


def choose_device(name: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    usable = [kind for kind, is_present in present.items() if is_present]
    if name != "auto" and name not in usable:
        raise InputError(f"This machine has no device {quote(name)}. Choose one of: auto, {', '.join(usable)}.")
    return torch.device(usable[0] if name == "auto" else name)


def training_precision(device: torch.device, precision: str) -> torch.autocast:
    """bf16 only where the hardware has it: emulated, it is slower than fp32."""
    enabled = precision == "bf16" or (precision == "auto" and _has_bf16(device))
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


@contextmanager
def explain_out_of_memory(setting: str, rows: int) -> Iterator[None]:
    """`setting` is the one that bounds the `rows` in a pass."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # Only CUDA has a class of its own for it.
        if isinstance(error, RuntimeError) and not any(s in str(error) for s in ("out of memory", "allocate memory")):
            raise
        remedy = (
            f"Give {spell_pair('settings', setting, rows // 2)}, or lower max_len"
            if rows > 1
            else "Lower the setting max_len"
        )
        raise InputError(f"Memory ran out with {format_count(rows, 'row')} in one pass. {remedy}.") from error


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()  # an older torch cannot tell
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))
