"""The characters that XML 1.0 cannot hold, even as references."""

import re

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def fit_for_xml(text: str) -> str:
    return NOT_IN_XML.sub("\ufffd", text)
