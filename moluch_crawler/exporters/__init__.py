"""The item exporters. `files/formats.py` lists the formats, and `files.write_file` writes any of them."""
