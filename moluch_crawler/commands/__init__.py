"""Defines the commands, one in each module, because Scrapy names a command after its module.

Scrapy imports all of these modules for any command, so each imports its code in `tools/` only when it runs.
"""
