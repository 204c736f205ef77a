"""The data folder, and writing a file whole or not at all."""
