from xml.etree import ElementTree

from tests.exporters.samples import export


def test_any_text_and_any_name_give_well_formed_xml(tmp_path):
    record = {"title": "a\x0b<b>\ud83d", "1 м²": {"": None, "a&b": [None, 2]}}
    [item] = ElementTree.parse(export(tmp_path / "a.xml", [record])).getroot()
    assert [(each.tag, each.text) for each in item.iter()][1:] == [
        ("title", "a\ufffd<b>\ufffd"),
        ("_1_м_", None),
        ("_", None),
        ("a_b", None),
        ("value", None),
        ("value", "2"),
    ]
