"""The environment with which Ollama does best. A server that we start gets it, and `doctor` suggests it for others."""

import os
import platform

from coding_agent.providers.hardware import Hardware

MAX_PROMPT_CACHE_MIB = 8192  # llama-server's own default, which Ollama leaves out of its sums.
PROMPT_CACHE_SHARE = 1 / 16  # Of the machine's memory. It comes out of what `Hardware.room` leaves free.


def llama_server_settings(hardware: Hardware) -> dict[str, str]:
    """From 0.30 Ollama runs llama-server, which inherits these. Older ones ignore them."""
    cache = min(int(hardware.memory * PROMPT_CACHE_SHARE) >> 20, MAX_PROMPT_CACHE_MIB)
    return {
        "LLAMA_ARG_SPEC_TYPE": "ngram-simple",  # Guesses the next tokens from the prompt, which an edit mostly copies.
        "LLAMA_ARG_CACHE_RAM": str(cache),
    }


def old_runner_settings(hardware: Hardware) -> dict[str, str]:
    """What makes the runners of Ollama before 0.30 faster on a CPU."""
    if hardware.gpu_memory:
        return {}
    settings = {}
    if os.environ.get("OLLAMA_KV_CACHE_TYPE", "f16") == "f16":  # A quantized cache needs flash attention.
        settings["OLLAMA_FLASH_ATTENTION"] = "0"
    if platform.system() == "Linux":
        settings["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"  # Huge pages for the weights.
    return settings
