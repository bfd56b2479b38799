"""Starts, watches and stops the web server and the workers."""
