"""Plain torch modules that read like the papers."""
