"""Choosing how far to shrink weights, and doing it with llama.cpp's tool, which newer versions of Ollama ship."""

import os
import shutil
from pathlib import Path

from coding_agent.providers.hardware import Hardware
from coding_agent.providers.ollama.versions import LLAMA_SERVER_FROM, Version, predates
from coding_agent.setup.server import find_program, helper_folders
from coding_agent.setup.ui import SetupUI
from coding_agent.workspace.running.processes import run_process

TOOL = "llama-quantize"
MAX_SECONDS = 3600
EIGHT_BIT_SHARE = 8.5 / 16  # Of the size at 16 bits.


def eight_bits_are_faster(version: Version, hardware: Hardware | None, size: float) -> bool:
    """Return whether to keep a model at 8 bits.

    On a CPU, older runners read Q8_0 faster than Q4_K_M and write it slower, and a task is mostly reading.

    `size` is that at 8 bits. It may take half of the room, which leaves the rest for the window.
    """
    if hardware is None or hardware.gpu_memory:
        return False
    return predates(version, LLAMA_SERVER_FROM) and size <= hardware.room / 2


async def quantize(model: Path, ui: SetupUI) -> Path:
    """The model in 4 bits, or else as it was."""
    problem = f"There is no {TOOL} beside Ollama or on PATH"
    target = model.with_name("quantized.gguf")
    if tool := _find_tool():
        ui.say("Quantizing to 4 bits. This takes minutes.")
        command = [tool, str(model), str(target), "Q4_K_M"]
        finished = await run_process(command, model.parent, os.environ, MAX_SECONDS, keep_bytes=2000)
        if finished.exit_code == 0:
            return target
        last_line = finished.output.strip().rpartition("\n")[2]
        problem = f"{TOOL} failed ({last_line or 'no output'})"
    ui.say(f"{problem}, so the model stays at 16 bits, which is larger and slower.")
    return model


def _find_tool() -> str | None:
    """Find the quantizer. Ollama's own copy comes first, since it matches the server's llama.cpp."""
    program = find_program()
    folders = map(str, helper_folders(program) if program else ())
    return shutil.which(TOOL, path=os.pathsep.join([*folders, *os.get_exec_path()]))
