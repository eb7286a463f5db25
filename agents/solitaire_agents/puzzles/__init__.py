"""Tasks of one turn for language models, each with a proof behind its answer. docs/puzzles.md is their manual."""
