"""`scrapyd-deploy` runs this file, and would write one of its own if there were none. See pyproject.toml."""

from tempfile import TemporaryDirectory

from setuptools import setup

# setuptools never empties ./build, so a module that was deleted would live on in every later wheel.
with TemporaryDirectory() as scratch:
    setup(options={"build": {"build_base": scratch}})
