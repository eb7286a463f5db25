"""Gymnasium environments for solitaire games. Importing this package registers them."""

from solitaire_envs.core.errors import InputError
from solitaire_envs.games.families import invent
from solitaire_envs.raw.columns import split_raw
from solitaire_envs.registry import describe, prepare_for_workers, register, register_built_in
from solitaire_envs.simulator import Simulator
from solitaire_envs.text import TextPlay
from solitaire_envs.wrappers import MaskInObservation

__version__ = "0.3.0"
__all__ = ["InputError", "MaskInObservation", "Simulator", "TextPlay", "describe", "invent", "register", "split_raw"]

register_built_in()
prepare_for_workers()
