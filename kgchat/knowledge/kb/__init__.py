"""Knowledge bases: their files, the graph, and finding its nodes in text."""
