import platform

import pytest

from coding_agent.providers.hardware import this_machine


@pytest.mark.parametrize(
    ("machine", "kernel", "has_gpu"),
    [
        ("arm64", "RELEASE_ARM64_T8103", True),
        ("x86_64", "RELEASE_ARM64_T6000", True),
        ("x86_64", "RELEASE_X86_64", False),
    ],
)
def test_apple_silicon_has_its_gpu_under_rosetta_too(monkeypatch, machine, kernel, has_gpu):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "version", lambda: f"Darwin Kernel Version 24.1.0; root:xnu-11215.41.3~2/{kernel}")
    found = this_machine.__wrapped__()
    assert (found.gpu_memory == found.memory * 3 // 4) == has_gpu
