"""The one set of filters that every reading command and `Collection.filter` take."""
