"""The `gcn2spv` command: one module for each subcommand, listed in `main`."""
