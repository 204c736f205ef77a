"""Does the work of the commands. The modules in `commands/` only parse arguments and call these."""
