"""Where things are stored. CHALKNET_HOME moves all of it."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """For what can be made again, such as compiled kernels. CHALKNET_CACHE moves this alone."""
    if cache := os.environ.get("CHALKNET_CACHE"):
        return Path(cache)
    home = os.environ.get("CHALKNET_HOME")
    return Path(home) / "cache" if home else platformdirs.user_cache_path("chalknet")


def data_folder() -> Path:
    """For what users made."""
    home = os.environ.get("CHALKNET_HOME")
    return Path(home) if home else platformdirs.user_data_path("chalknet")
