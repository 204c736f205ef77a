"""A component names the parts that it needs, so nothing but this checks those names and their types."""

from dataclasses import fields, is_dataclass
from functools import cached_property
from importlib import import_module
from pkgutil import walk_packages
from typing import get_type_hints

import moluch_crawler
from moluch_crawler.crawl.orders import Order
from moluch_crawler.harvest.component import Component
from moluch_crawler.harvest.parts import Parts
from moluch_crawler.harvest.spiders import Declaring
from moluch_crawler.sources.audit import Audit
from moluch_crawler.sources.plan import Plan
from moluch_crawler.spiders.moluch import MoluchSpider


def descendants(kind):
    return [kind, *(each for child in kind.__subclasses__() for each in descendants(child))]


def test_each_need_is_a_part_of_its_type():
    for module in walk_packages(moluch_crawler.__path__, "moluch_crawler."):
        if not module.name.endswith(("__main__", "daemon")):
            import_module(module.name)
    lazy = {name: each.func for name, each in vars(Parts).items() if isinstance(each, cached_property)}
    parts = get_type_hints(Parts) | {name: get_type_hints(make)["return"] for name, make in lazy.items()}
    needs = [
        (kind, need)
        for base in (Component, Plan, Audit, Order)
        for kind in filter(is_dataclass, descendants(base))
        for need in fields(kind)
    ]
    assert len(needs) > 100
    assert [(kind, need.name) for kind, need in needs if not issubclass(need.type, parts[need.name])] == []


def test_our_spiders_keep_the_contract():
    assert isinstance(MoluchSpider(start_url="http://127.0.0.1/archive/"), Declaring)
