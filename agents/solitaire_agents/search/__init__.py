"""The planner and the generic solver, and the `Strategy` with which a game guides them.

| Module | Job |
|---|---|
| `planning`, `defaults` | What a game tells the planner, and what stands in if it tells nothing |
| `planner` | Best-first search up to the afterstates, where a card is about to turn up |
| `expectimax` | Judges the best afterstates again, by averaging over the cards that may turn up |
| `actions`, `plans` | Turn the chosen line into single actions, and follow it, for a batch of games |
| `value_network` | Estimates the chance of winning |
| `attempts`, `solution` | The search for a whole win, and its verdicts |
| `best_first` | The two uses of it that any game gets |
"""
