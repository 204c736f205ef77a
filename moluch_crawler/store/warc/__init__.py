"""Keeps every response in standard WARC files, and reads them back.

The files are WARC 1.1, and `warcio check` verifies their digests. Each run writes its own.

- The `warcinfo` record names the spider, its declaration of the site, the selectors, `full_text` and `years`.
- A response's `WARC-Date` is the `fetched_at` of its record. Its `Sequence-Number` comes from a counter that follows
  the clock but never goes back, and that counter orders the files and the responses.
- A body is stored as it came, compressed or not. Its chunks are joined, so `Content-Length` replaces
  `Transfer-Encoding`. A body that repeats a credential is stored decompressed, with the credential masked.
- Headers keep their bytes. Cookies, authorization, headers about the connection and malformed ones are left out.
- A 304 is a `revisit` record of the profile `server-not-modified`. An answer from Scrapy's HTTP cache is not stored.
- A page that the browser rendered follows its response as a `conversion` record. The scripts and data that it requested
  have the field `Asked-By-Browser`.
"""
