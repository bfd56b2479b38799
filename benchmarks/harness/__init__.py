"""Shared by the benchmarks: data sets, baselines, servers, load generation and metrics."""
