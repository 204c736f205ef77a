"""Before a crawl: mends the WARC files that a kill tore, even if this run writes none."""

from dataclasses import dataclass

from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.component import Component
from moluch_crawler.warc.writer import mend_torn_ends


@dataclass(eq=False)
class Evidence(Component):
    folder: DataFolder

    def __post_init__(self) -> None:
        mend_torn_ends(self.folder.warc_folder)
