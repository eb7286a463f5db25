"""A study's folder as a result: a row for each person, in one group, beside the game's usual baseline."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from solitaire_agents.evaluation.result import Evaluation
from solitaire_agents.evaluation.running import evaluate
from solitaire_agents.playing.outcomes import Entry, Played
from solitaire_agents.playing.records import replay_in
from solitaire_agents.playing.replay import CAP, RESIGNED, UNFINISHED, VICTORY
from solitaire_agents.playing.studies import Person, Study
from solitaire_agents.support.stored import fields_of
from solitaire_envs.core.errors import InputError
from solitaire_envs.telling.words import counted

_SETTINGS = {"encoding": "table", "mask_repeats": False, "is_person": True}


def study_result(folder: Path) -> Evaluation:
    """A pairing needs the same deals for all, so it keeps the first deals and the people that give the most games."""
    study = Study.read(folder)
    begun = {person: person.begun() for person in study.people()}
    if not any(begun.values()):
        raise InputError(f"Nobody has begun a deal of the study in {folder}.")
    count = max(begun.values(), key=lambda count: (count * sum(each >= count for each in begun.values()), count))
    entries, unfinished = zip(*(_entry(person, count) for person in begun if begun[person] >= count), strict=True)

    notes = []
    if sum(unfinished):
        notes.append(
            f"People began {counted(sum(unfinished), 'game')} that they did not finish. Each counts as resigned."
        )
    if count < len(study.deals):
        notes.append(f"Only the first {count:,} of the study's {len(study.deals):,} deals are compared.")
    if behind := [person.name for person in begun if begun[person] < count]:
        notes.append(f"Left out, for not having begun {counted(count, 'deal')}: {', '.join(behind)}.")
    usual = evaluate(study.game, [], study.deals[:count], options=study.options, max_steps=study.max_steps)
    return replace(usual, entries=[*entries, usual.baseline], notes=[*usual.notes, *notes])


def _entry(person: Person, count: int) -> tuple[Entry, int]:
    """A person's first games, and how many of them are unfinished."""
    played = Played.blank(count)
    seconds = []
    unfinished = 0
    for turn, (outcome, record) in enumerate(zip(played.outcomes, person.records(), strict=False)):
        with fields_of(path := person.path_of(turn)):
            replay = replay_in(record, path)
            seconds.append(record["times"][-1] - record["times"][0])
        if replay.deal != person.study.deals[turn] or not person.study.has_rules(replay.game, replay.options):
            raise InputError(f"{path} is not a game of this study: it has another deal or other rules.")
        ending = replay.how_it_ended()
        unfinished += ending == UNFINISHED
        outcome["won"] = ending == VICTORY
        outcome["truncated"] = ending == CAP
        outcome["resigned"] = ending in (RESIGNED, UNFINISHED)
        outcome["cards_cleared"] = replay.end().episodes[0].cleared
        outcome["moves"] = len(replay.actions)
    # With that prefix, no name can pass for a policy's, or for a spreadsheet's formula.
    entry = Entry(f"person: {person.name}", played, float(np.mean(seconds)), settings=_SETTINGS, group="people")
    return entry, unfinished
