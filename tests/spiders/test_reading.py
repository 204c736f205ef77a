import pickle
from dataclasses import astuple, fields

from moluch_crawler.utils.urls import PageLink


def test_every_field_of_a_link_passes_between_processes():
    address = PageLink(*(field.name for field in fields(PageLink)))
    link = PageLink(address, *(field.name for field in fields(PageLink)[1:]))
    assert astuple(pickle.loads(pickle.dumps(link))) == astuple(link)
