"""Commands, the REPL and terminal views. No logic lives here, and heavy imports are lazy."""
