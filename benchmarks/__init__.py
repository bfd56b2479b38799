"""`./run bench NAME`. docs/measurements.md has the methods and the current figures."""
