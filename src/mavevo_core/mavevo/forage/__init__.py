"""The foraging model of Schlachter et al."""
