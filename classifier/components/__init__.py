"""Independent classifiers, each of which gives a probability for every document type."""
