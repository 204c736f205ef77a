"""Learns a site's layout from all of its pages together, and reads each page by it.

Read the modules in this order:

- `lines` gives each visible line of a page its slot, which is its place in the site's template.
- `readings` splits a line into `pieces`, such as titles, names and pages, with the help of `words` and `bylines`.
- `splits` chooses where the names end and the title begins. `weights` adds up the signs of such a choice.
- `template` finds the boilerplate, and settles each doubtful piece by the other lines in its slot.
- `heads` pairs titles with names, `entries` cuts a listing at those pairs, and `outline` sums up the page.
- `site_pages` holds the outlines, and `papers` reads a page as one article's own.
- `signs` measures what speaks for and against each entry, and `chances` weighs that to find the articles.
- `works` joins the entries that are the same article, and `gaps` finds the articles that were missed.
- `learning` takes the votes of all pages, and gives each page its role.
- `records` makes a page's records from its role.
"""
