from .evaluation.compare import compare as compare
from .evaluation.reading import load_result as load_result
from .evaluation.review import review as review
from .evaluation.running import evaluate as evaluate
from .policies.loading import load_policy as load_policy
from .policies.policy import RESIGN as RESIGN
from .puzzles.files import load_puzzles as load_puzzles
from .puzzles.making import make_puzzles as make_puzzles
from .puzzles.puzzle import score_puzzle as score_puzzle
from .solvers.jobs import solve as solve
from .training.loop import train as train
from .training.ppo.policies import CardPolicy as CardPolicy
from .training.ppo.policies import MenuPolicy as MenuPolicy
from .training.vec_env import make_sb3_vec_env as make_sb3_vec_env

__version__: str
