"""Job handlers that open, extract, validate and read scans."""
