"""Real clients, installed apart from the project's own packages and kept between runs."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from platformdirs import user_cache_path

CACHE = user_cache_path("kaiwu-tests")
UV = Path(sys.executable).with_name("uv")


def python_env(*requirements) -> Path:
    """The interpreter of an environment that holds the pinned `requirements`."""
    create = [UV, "venv", "--python", sys.executable, "."]
    install = [UV, "pip", "install", "--compile-bytecode", "--python", "bin/python", *requirements]
    return _installed(f"python{sys.version_info.minor}", requirements, create, install) / "bin" / "python"


def node_env(*packages) -> Path:
    """A folder whose node_modules holds the pinned `packages`."""
    install = [
        "npm",
        "install",
        "--prefix",
        ".",
        "--no-package-lock",
        "--no-audit",
        "--ignore-scripts",
        *packages,
    ]
    return _installed("node", packages, install)


def _installed(kind, names, *commands):
    digest = hashlib.sha256(" ".join(sorted(names)).encode()).hexdigest()[:16]
    folder, done = CACHE / f"{kind}-{digest}", CACHE / f"{kind}-{digest}" / ".installed"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            for command in commands:
                _run(command, folder, names)
            done.touch()
    return folder


def _run(command, folder, names):
    try:
        subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True, timeout=600)
    except (OSError, subprocess.SubprocessError) as error:
        pytest.skip(f"Could not install {', '.join(names)}: {getattr(error, 'stderr', None) or error}")
