"""A policy for Aces Up: solitaire-rl evaluate aces_up --policy examples/my_policy.py:policy"""

import numpy as np

# Action 5 * source + target moves a card, where target 4 is the discard. Action 20 deals.
SOURCES, IS_DISCARD = np.arange(20) // 5, np.arange(20) % 5 == 4


def policy(observations, masks):  # discard; else fill a gap from the tallest pile; else deal
    heights = (observations[:, :52].reshape(-1, 4, 13) > 0).sum(axis=2)
    scores = np.c_[np.where(IS_DISCARD, 99, heights[:, SOURCES]), np.full(len(masks), 1.5)]
    return np.where(masks, scores, -1).argmax(axis=1)


policy.encoding = "cards"
