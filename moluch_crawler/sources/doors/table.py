"""The journals' table, as a run's summary and `status` print it."""

from collections.abc import Sequence

from moluch_crawler.store.journals import JournalStatus


def table_of(journals: Sequence[JournalStatus]) -> list[str]:
    cells = [("door", "stored", "expected", "years", "journal"), *map(_cells, journals)]
    door, stored, expected, years = (max(len(row[at]) for row in cells) for at in range(4))
    header, *rows = (
        f"  {row[0]:<{door}}  {row[1]:>{stored}}  {row[2]:>{expected}}  {row[3]:<{years}}  {row[4]}"
        for row in cells
    )
    lines = [header]
    for row, journal in zip(rows, journals, strict=True):
        lines += [row + ("" if journal.is_finished else "  (unfinished)")]
        lines += [f"    short: {each}" for each in journal.shortfalls]
        lines += [f"    {each}" for each in journal.notes]
    return lines


def _cells(journal: JournalStatus) -> tuple[str, ...]:
    years = "–".join(map(str, dict.fromkeys(filter(None, (journal.first_year, journal.last_year)))))
    expected = "?" if journal.expected is None else f"{journal.expected:,}"
    name = journal.address + (f" , set {journal.set_spec}" if journal.set_spec else "")
    return journal.door or "none", f"{journal.stored:,}", expected, years or "-", name
