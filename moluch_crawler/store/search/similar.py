"""Ranks articles by their similarity to those that the user has kept, and suggests terms to search for.

The ranking is Rocchio's relevance feedback on TF-IDF vectors. `benchmarks/similar.py` measures it.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from moluch_crawler.record import Record
from moluch_crawler.store.search.catalog import Catalog, Mask, Numbers, term_of
from moluch_crawler.store.search.tokens import SHORT, STAR, dictionary_form, keyword_key, word_token, words
from moluch_crawler.utils.text import dictionary, fold

_REJECTED_WEIGHT = 0.3
_FIRST_HITS, _FIRST_HITS_WEIGHT = 10, 0.5
_KEYWORD_BONUS = 1.5
_MAX_SHARE, _FEW = 0.05, 5
"""A word that more of the articles have, such as «статья», names no topic."""


def most_similar(catalog: Catalog, kept: Mask, rejected: Mask, limit: int) -> list[int]:
    """Return the ids of the unjudged articles that are most like the kept ones, best first."""
    if not kept.any():
        return []
    terms, unjudged = catalog.columns["terms"], catalog.current & ~kept & ~rejected
    weights, average, _ = _vectors(catalog)

    in_kept = terms.totals(kept)
    shared_terms = terms.row_sums((in_kept > 0).astype(np.float32)[terms.values])
    candidates = np.flatnonzero(unjudged & (shared_terms > 0))

    def mean(rows: Mask) -> Numbers:
        return terms.totals(rows, weights) / max(1, int(rows.sum()))

    def best(query: Numbers, count: int) -> Numbers:
        scores = terms.row_sums(query.astype(np.float32)[terms.values] * weights)
        return candidates[np.argsort(-scores[candidates], kind="stable")[:count]]

    # A term that several kept articles share says more of the topic than one that a single article repeats.
    query = _unit(mean(kept) * np.sqrt(in_kept) - average) - _REJECTED_WEIGHT * _unit(mean(rejected))
    # The first hits bring in the topic's other words, which no kept article may have.
    first = np.zeros_like(kept)
    first[best(query, _FIRST_HITS)] = True
    query += _FIRST_HITS_WEIGHT * _unit(mean(first) * (terms.totals(first) > 1))
    ids: list[int] = catalog.ids[best(query, limit)].tolist()
    return ids


def _vectors(catalog: Catalog) -> tuple[Numbers, Numbers, Numbers]:
    """Return the weights of all articles' unit vectors, the average vector, and each term's number of articles."""
    if "vectors" not in catalog.derived:
        terms, size = catalog.columns["terms"], int(catalog.current.sum())
        having = terms.totals(catalog.current)
        weights = np.log((size + 1) / np.maximum(having, 1)).astype(np.float32)[terms.values]
        weights *= 1 + np.log(terms.counts, dtype=np.float32)
        weights /= np.repeat(np.sqrt(terms.row_sums(weights * weights)), terms.sizes)
        catalog.derived["vectors"] = weights, terms.totals(catalog.current, weights) / size, having
    vectors: tuple[Numbers, Numbers, Numbers] = catalog.derived["vectors"]
    return vectors


def _unit(vector: Numbers) -> Numbers:
    return vector / (math.sqrt((vector * vector).sum()) or 1)


def distinctive_terms(catalog: Catalog, kept: Iterable[Record]) -> Iterator[str]:
    """Yield the keywords and words that best tell the kept articles from the rest, by Robertson's offer weight."""
    keywords: Counter[str] = Counter()
    terms: Counter[str] = Counter()
    of_titles: set[str] = set()
    spellings: dict[str, Counter[str]] = {}
    size, count = int(catalog.current.sum()), 0
    for record in kept:
        count += 1
        keywords.update({keyword_key(each) for each in record["keywords"]})
        in_title = words(record["title"])
        own = [*in_title, *words(record["abstract"] or "")]
        terms.update(set(map(term_of, own)))
        of_titles.update(map(term_of, in_title))
        for word in own:
            spellings.setdefault(term_of(word), Counter())[fold(word)] += 1

    def offers(name: str, in_kept: Mapping[str, int], totals: Numbers) -> Iterator[tuple[float, str, str]]:
        numbers = catalog.columns[name].numbers
        for key, hits in in_kept.items():
            others = int(totals[numbers[key]]) - hits if key in numbers else 0
            is_topical = name == "keyword" or (hits >= min(2, count) and others <= _MAX_SHARE * size + _FEW)
            if others > 0 and is_topical:
                odds = (
                    (hits + 0.5)
                    / (count - hits + 0.5)
                    * max(size - count - others + 0.5, 0.5)
                    / (others + 0.5)
                )
                yield hits * math.log(odds) * (_KEYWORD_BONUS if name == "keyword" else 1), name, key

    column = catalog.columns["keyword"]
    ranked = [
        *offers("keyword", keywords, column.totals(catalog.current)),
        *offers(
            "terms",
            {key: hits for key, hits in terms.items() if key in of_titles or hits >= max(3, count / 3)},
            _vectors(catalog)[2],
        ),
    ]
    said: set[str] = set()
    for weight, name, key in sorted(ranked, reverse=True):
        term = column.labels[column.numbers[key]] if name == "keyword" else _as_query(spellings[key])
        if weight > 0 and term and not said.issuperset(own_terms := set(map(term_of, words(term)))):
            said |= own_terms
            yield term.lower() if term.isupper() and len(term) > 2 * SHORT else term


def _as_query(spellings: Counter[str]) -> str | None:
    """Return a noun's dictionary form, an adjective's stem with a star, or None for any other or a short word."""
    [(word, _)] = spellings.most_common(1)
    if len(word) <= SHORT or not word.isalpha():
        return None
    part_of_speech = "NOUN" if word.isascii() else dictionary().parse(word)[0].tag.POS
    if part_of_speech == "ADJF" and len(word_token(word)) > SHORT:
        return word_token(word) + STAR
    if part_of_speech != "NOUN":
        return None
    # The dictionary form of an unknown word is only its stem.
    return dictionary_form(word) if dictionary().word_is_known(word) else word
