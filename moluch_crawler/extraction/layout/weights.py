"""Adds up named signs by the weights in `weights.toml`.

`python -m benchmarks.layout_weights` fits those to many sites, and must be run when a sign changes.
"""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from math import log
from typing import NamedTuple

Signs = dict[str, float]
"""This gives the strength of each sign: up to 1 if it speaks for a reading, and down to -1 if it speaks against."""
BIAS = "bias"


class Weights(NamedTuple):
    """The weight of each sign, for each decision."""

    splits: Mapping[str, float]
    """These choose where a line's names end and its title begins."""
    signed: Mapping[str, float]
    unsigned: Mapping[str, float]
    """These two say by its own signs whether an entry with or without authors is an article."""
    in_context: Mapping[str, float]
    """These say it again, by the site's other entries."""


@cache
def fitted_weights() -> Weights:
    return Weights(**tomllib.loads(files(__package__).joinpath("weights.toml").read_text(encoding="utf-8")))


def score_of(signs: Signs, weights: Mapping[str, float]) -> float:
    return weights.get(BIAS, 0) + sum(weights.get(name, 0) * strength for name, strength in signs.items())


def signs_of(subject: str, favouring: Mapping[str, object], opposing: Mapping[str, object]) -> Signs:
    """Return the signs that are present. A value is a strength if it is a float, and otherwise only true or false."""
    return {
        f"{subject} {name}": direction * (value if isinstance(value, float) else 1)
        for direction, signs in ((1, favouring), (-1, opposing))
        for name, value in signs.items()
        if value
    }


def scaled(count: float, most: float) -> float:
    """Map a count to the range from 0 to 1, so that each doubling adds about as much."""
    return min(1.0, log(1 + max(0, count)) / log(1 + most))
