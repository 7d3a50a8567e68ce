"""How much memory this machine has for a model."""

import os
import platform
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

GB = 10**9


@dataclass(frozen=True)
class Hardware:
    """Totals in bytes, not what is free, so that every run makes the same choices."""

    memory: int
    gpu_memory: int = 0
    amd: bool = False

    @property
    def gpu_room(self) -> int:
        return int(self.gpu_memory * 0.9)

    @property
    def room(self) -> int:
        """What a model may take at all, leaving some for the user's other programs."""
        return max(int(self.memory * 0.7), self.gpu_room)


@cache
def this_machine() -> Hardware:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if is_apple_silicon():
        return Hardware(memory, memory * 3 // 4)  # The share of unified memory that Metal may use.
    memory = min([memory, *_numbers_in(Path("/sys/fs/cgroup"), "memory.max")])
    amd_memory = sum(_numbers_in(Path("/sys/class/drm"), "card?/device/mem_info_vram_total"))
    nvidia_memory = _nvidia_memory()
    return Hardware(memory, nvidia_memory or amd_memory, amd=bool(amd_memory and not nvidia_memory))


def is_apple_silicon() -> bool:
    """Under Rosetta the machine is called x86_64, but the kernel's version still names the real one."""
    return platform.system() == "Darwin" and (platform.machine() == "arm64" or "ARM64" in platform.version())


def gigabytes(size: float) -> str:
    return f"{size / GB:.1f} GB"


def _numbers_in(folder: Path, pattern: str) -> list[int]:
    texts = (path.read_text().strip() for path in folder.glob(pattern) if os.access(path, os.R_OK))
    return [int(text) for text in texts if text.isdigit()]


def _nvidia_memory() -> int:
    if not (program := shutil.which("nvidia-smi")):
        return 0
    query = [program, "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(query, capture_output=True, timeout=5, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return 0
    return sum(int(mebibytes) << 20 for mebibytes in listing.split() if mebibytes.isdigit())
