"""Studies: what to evolve, and how a file says so."""
