"""Export formats, one file each. `files/formats.py` lists them, and `write_file` writes any of them."""
