"""What a run found: measures, comparisons and their statistics."""
