"""The paper presets: each trains its whole model in one stage."""
