"""Both models as their papers describe them, trained in full. They run on torch alone."""
