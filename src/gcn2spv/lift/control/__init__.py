"""Control flow: finding the code, its graph, and where computed jumps go."""
