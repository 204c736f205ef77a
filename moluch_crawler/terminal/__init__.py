"""All that a person reads or types: words, progress, and what every verb checks."""
