"""The local page of `scrapy browse`. Start with `server.py`; `app.py` has the routes."""
