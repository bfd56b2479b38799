"""Job handlers that verify originals and render full-size images."""
