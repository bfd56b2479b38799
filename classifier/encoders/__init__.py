"""Pretrained encoders that embed page images and type names."""
