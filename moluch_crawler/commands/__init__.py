"""One thin file a verb. Scrapy imports them all for any command, so each imports its work only when it runs."""

LOOK_ONLY = {"MOLUCH_LOOK_ONLY": True}
"""Default settings for a command that runs a spider, and must leave the collection alone."""
