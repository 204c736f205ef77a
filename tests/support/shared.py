"""Other people's pages and corpora. They are read in place, and never copied into the project."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real pages in ../shared are absent")
