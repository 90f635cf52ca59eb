"""NKD: fact matching, entity diffusion and a decoder that points at what they retrieve."""
