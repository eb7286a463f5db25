"""Training: recipes, the two learners, and the run folder."""
