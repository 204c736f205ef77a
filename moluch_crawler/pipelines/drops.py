"""Why an item stops short of the last pipeline. Each ends its page in another way."""

from scrapy.exceptions import DropItem


class _QuietDrop(DropItem):
    def __init__(self, message: str) -> None:
        super().__init__(message, log_level="DEBUG")


class Rejected(_QuietDrop):
    """It breaks the schema. The page fails, and keeps the item with the reason."""


class Duplicate(_QuietDrop):
    """It is stored already. The page is done."""

    def __init__(self, key: str) -> None:
        super().__init__(f"{key} is stored already")
        self.key = key


class Unsaved(_QuietDrop):
    """The database cannot be written. The page stays in the queue."""
