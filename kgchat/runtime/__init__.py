"""Checkpoints, backbones and inference. Arrays in, arrays out."""
