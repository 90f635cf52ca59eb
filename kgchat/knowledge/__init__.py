"""Users' files as a pool of sentences, and an index over it."""
