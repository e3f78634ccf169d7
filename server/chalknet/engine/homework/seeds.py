"""A student's seed follows from their name, so it is the same on any day and any machine."""

import hashlib
import json
import unicodedata
from time import perf_counter

from chalknet.engine import setups
from chalknet.engine.scene import Signature
from chalknet.engine.timeline import Branch, Timeline
from chalknet.engine.undo import Moment
from chalknet.engine.warm import prepare
from chalknet.labs.lab import AnyLab

_TRIAL_STEPS = 20
_TRIAL_SECONDS = 1.0


def seed_of(signature: Signature) -> int:
    """Capitals and spacing make no difference.

    >>> seed_of(Signature(homework="Week 3", student=" ada  LOVELACE"))
    1131150680
    """
    words = [unicodedata.normalize("NFKC", text).casefold().split() for text in (signature.homework, signature.student)]
    return int.from_bytes(hashlib.sha256(json.dumps(words).encode()).digest()[:4]) >> 1


def own_start(moment: Moment, seed: int) -> Moment:
    """The moment's points and settings, at step 0 with another seed."""
    for branch in moment.branches:
        prepare(branch.lab_type)
    labs = [branch.lab_type(branch.now.settings, branch.now.data, seed) for branch in moment.branches]
    return Moment(tuple(map(Branch.starting, labs)), moment.focus)


def seed_matters(moment: Moment) -> bool:
    """Some runs draw no random numbers, and then every student would get the same result."""
    labs = [branch.lab_type(branch.now.settings, branch.now.data, branch.seed) for branch in moment.branches]
    return any(_differs_by_seed(lab) for lab in labs)


def _differs_by_seed(lab: AnyLab) -> bool:
    runs = [Timeline.starting(setups.restarted(lab, seed=seed)) for seed in range(3)]
    steps = runs[0].advance(_TRIAL_STEPS, perf_counter() + _TRIAL_SECONDS)
    for run in runs[1:]:
        run.advance(steps)
    return len({run.lab.learner.state.model_dump_json() for run in runs}) > 1
