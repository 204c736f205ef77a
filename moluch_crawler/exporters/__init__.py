"""Export formats, one file each. ``formats`` lists them, and ``files.write_file`` writes any of them."""
