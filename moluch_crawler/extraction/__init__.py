"""HTML in, record out. Knows no engine, network or database."""
