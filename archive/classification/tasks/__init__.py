"""Job handlers that load models. The web process never imports them."""
