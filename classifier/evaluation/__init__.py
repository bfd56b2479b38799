"""Metrics, acceptance thresholds, audit statistics and novelty detection."""
