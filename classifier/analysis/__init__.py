"""What is computed around a model: active learning, clustering, segmentation and explanations."""
