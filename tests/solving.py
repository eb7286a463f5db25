"""For the tests of solvers."""

from solitaire_envs.env import SolitaireEnv


def replays_to_a_win(game, start, moves):
    """For any game, registered or not. `start` holds the options of `reset`."""
    env = SolitaireEnv(game, on_illegal="raise")
    _, info = env.reset(options=start)
    for move in moves:
        info = env.step(env.parse_action(move))[-1]
    return info["is_success"]
