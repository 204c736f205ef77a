"""The test site is a generated journal with a loopback server, for the tests and the benchmarks."""

from . import faults
from .byte_variants import BYTE_VARIANTS
from .frame import SHAPES
from .journal import Journal
from .layouts import LAYOUTS
from .messages import Request, Response
from .server import Server, serve

__all__ = [
    "BYTE_VARIANTS",
    "LAYOUTS",
    "SHAPES",
    "Journal",
    "Request",
    "Response",
    "Server",
    "faults",
    "serve",
]
