"""Makes an empty environment that sees this one's packages, so that a set-up's `pip install` leaves this one alone."""

import site
import sys
import sysconfig
import venv
from pathlib import Path

overlay = Path(sys.argv[1])
venv.create(overlay, symlinks=sys.platform != "win32")
scheme = "venv" if "venv" in sysconfig.get_scheme_names() else "nt" if sys.platform == "win32" else "posix_prefix"
paths = sysconfig.get_paths(scheme, {"base": str(overlay), "platbase": str(overlay)})
shared = [*site.getsitepackages(), site.getusersitepackages()]
Path(paths["purelib"], "shared.pth").write_text("\n".join(shared), encoding="utf-8")
for name in ("pip", "pip3"):
    script = Path(paths["scripts"], name)
    script.write_text('#!/bin/sh\nexec "${0%/*}/python" -m pip "$@"\n', encoding="utf-8")
    script.chmod(0o755)
Path(overlay, "folders").write_text(f"{paths['scripts']}\n{paths['purelib']}", encoding="utf-8")
