"""One module for each command, named as on the command line."""
