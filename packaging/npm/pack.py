#!/usr/bin/env python3
"""Packs the npm packages: one for each binary, and `flakeward`, whose launcher picks among them."""

import argparse
import json
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]


def pack(manifest: dict[str, object], program: Path, name: str, out: Path) -> None:
    shared = {key: CRATE[key] for key in ("version", "description", "license", "repository") if key in CRATE}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "package.json").write_text(json.dumps(manifest | shared, indent=2), encoding="utf-8")
        shutil.copyfile(program, folder / name)
        (folder / name).chmod(0o755)
        for file in (ROOT / "README.md", *ROOT.glob("LICENSE-*")):
            shutil.copy(file, folder)
        subprocess.run(["npm", "pack", "--silent", "--pack-destination", out], cwd=folder, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the packages")
    parser.add_argument("binaries", nargs="+", metavar="OS-CPU=FILE", help="as Node names them: linux-x64=flakeward")
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)

    binaries = dict(pair.split("=", 1) for pair in arguments.binaries)
    for platform, binary in binaries.items():
        system, cpu = platform.split("-")
        manifest = {"name": f"@flakeward/{platform}", "os": [system], "cpu": [cpu], "preferUnplugged": True}
        pack(manifest, Path(binary), "flakeward.exe" if system == "win32" else "flakeward", out)
    launcher: dict[str, object] = {
        "name": "flakeward",
        "bin": {"flakeward": "launcher.cjs"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {f"@flakeward/{platform}": CRATE["version"] for platform in binaries},
    }
    pack(launcher, Path(__file__).with_name("launcher.cjs"), "launcher.cjs", out)


if __name__ == "__main__":
    main()
