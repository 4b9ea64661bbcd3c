"""The SSA form: nodes, a folding builder, a printer and a verifier."""
