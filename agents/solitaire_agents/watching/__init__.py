"""Single games for people: replays, the terminal game, and datasets of games."""
