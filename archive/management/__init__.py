"""The `pigeonhole` commands, and the argument and output handling that they share."""
