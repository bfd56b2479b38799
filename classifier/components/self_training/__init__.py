"""Semi-supervised learning from type names, labels and unlabeled documents."""
