"""The dialogue format, data sets and their downloads."""
