"""What the writer and the reader must agree on."""

import zlib

GZIP = zlib.MAX_WBITS | 16
"""zlib's `wbits` for a gzip member."""
GZIP_MAGIC = b"\x1f\x8b\x08"
PART_OF_A_PAGE = "Asked-By-Browser"
"""A record's field of our own."""
SEQUENCE = "Sequence-Number"
"""Our field for the tick that orders a record among all others, whatever the clock showed."""
RENDERED_TYPE = "text/html; charset=utf-8"
