"""The papers' experiments, on any labeled dataset."""
