"""The package as users get it, installed once for all of a run's processes."""

import fcntl
import os
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.support.shared import ROOT


def _pip(*arguments):
    offline = ["--quiet", "--no-deps", "--no-index", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", *arguments, *offline], check=True)


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The environment that holds it."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    home = shared / "installed"
    with (shared / "installed.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "bin" / "quayline").exists():
            venv.create(home)
            _pip("wheel", "--no-build-isolation", "--wheel-dir", home, ROOT)
            _pip("--python", home / "bin" / "python", "install", *home.glob("*.whl"))
            # This lends it our libraries, but not the .pth file that points at the checkout.
            [packages] = home.glob("lib/*/site-packages")
            (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return home
