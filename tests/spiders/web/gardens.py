"""A site on two subjects. Every page links to the dull pages first, which misleads BFS."""

import random

from tests.spiders.web.crawling import page
from tests.support.sites import site_of_pages

WORDS = {
    "engine": ["piston", "diesel", "torque", "exhaust", "turbine", "gearbox", "valve", "crankshaft"],
    "garden": ["rose", "tulip", "compost", "orchard", "seedling", "blossom", "pruning", "hedge"],
}
SIZE = 25
GARDENS = [f"/garden/{number}" for number in range(SIZE)]


def garden_pages():
    chance = random.Random(1)
    titles = {
        f"/{subject}/{number}": f"{subject} {' '.join(chance.sample(words, 2))}"
        for subject, words in WORDS.items()
        for number in range(SIZE)
    }
    pages = {}
    for path, title in titles.items():
        _, subject, number = path.split("/")
        links = [f"/engine/{other}" for other in chance.sample(range(SIZE), 4)]
        links += [f"/{subject}/{(int(number) + step) % SIZE}" for step in (1, 2)]
        text = " ".join(chance.choices(WORDS[subject], k=30))
        pages[path] = page(*((link, titles[link]) for link in links), title=title, text=text)
    return pages


def garden_site():
    return site_of_pages(garden_pages())
