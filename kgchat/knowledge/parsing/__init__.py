"""A message against a knowledge base: the nodes that it names, and what it asks of them."""
