"""Components without a training loop: kernel ridge regression on frozen features."""
