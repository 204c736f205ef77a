"""«Молодой учёный»: a journal that also has aliases, running issue numbers and rules of its own."""
