"""System programs that some tests need."""

import os
import shutil

import pytest


def program(name, why="This test needs it"):
    """Its path. Without it the test skips, but in CI it fails."""
    if path := shutil.which(name):
        return path
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"{name} is not on the PATH. {why}.")
