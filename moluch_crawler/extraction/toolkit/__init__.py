"""What the rules of every site are made of: lines, tags, labels, names, dates, languages, citation lines."""
