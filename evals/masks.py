"""False alarms of the secret masks, on code that holds no real secret."""

import argparse
import sysconfig
from pathlib import Path

from coding_agent.guard.masks import Secrets

SUFFIXES = {".py", ".js", ".ts", ".json", ".md", ".yml", ".yaml", ".toml", ".cfg", ".ini", ".sh"}
MAX_FILE_BYTES = 500_000


def report(folder: Path) -> None:
    """Print each line that would be masked, and the share of files that have one."""
    files = [path for path in sorted(folder.rglob("*")) if path.suffix in SUFFIXES and path.is_file()]
    files = [path for path in files if path.stat().st_size <= MAX_FILE_BYTES]
    alarmed = 0
    for path in files:
        name = str(path.relative_to(folder))
        text = path.read_text(errors="replace")
        secrets = Secrets()
        secrets.scan(text, name)
        masked = secrets.mask(text)
        alarmed += masked != text
        for line, shown in zip(text.split("\n"), masked.split("\n"), strict=True):
            if line != shown:
                print(f"{name}: {line.strip()[:100]}")
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    print(f"{folder}: something is masked in {alarmed} of {len(files):,} files ({megabytes:.0f} MB).")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="by default, the installed Python packages")
    for folder in parser.parse_args().folders or [Path(sysconfig.get_path("purelib"))]:
        report(folder)
