"""A turn over a knowledge base: from matched facts and diffused entities to checked replies."""
