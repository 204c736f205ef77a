"""The item exporters. `utils/formats.py` lists the formats, and `files.write_file` writes any of them."""
