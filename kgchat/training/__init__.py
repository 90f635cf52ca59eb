"""The trainer, CoLV's stages and the YAML presets."""
