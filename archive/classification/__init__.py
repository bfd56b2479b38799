"""Model versions, training and prediction."""
