"""A conversation: from messages to a checked Turn."""
