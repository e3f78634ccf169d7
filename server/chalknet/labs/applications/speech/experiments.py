"""What to try in the speech lab."""

from chalknet.labs.presets import Experiment

_SHORT = {"passes": 5}
_STEPS = 3_400

EXPERIMENTS = (
    Experiment(
        title="Local search",
        question="Each frame looks for its winner only by walking downhill from the last one. What does that save?",
        answer="Nine distances in ten. It ends at the true winner only half the time, yet over 95% of words are read.",
        choices=("About a tenth", "About half", "About nine tenths"),
        correct=2,
        settings={"search": "local", **_SHORT},
        steps=_STEPS,
        check=lambda lab: 0.05 < lab.measure()["local_cost"] < 0.13 and lab.measure()["test_error"] < 0.05,
    ),
    Experiment(
        title="A map in no order",
        question="With no neighborhood, nodes learn the sounds but lie anywhere. Does local search still work?",
        answer="No. A node's neighbors say nothing of where to go, so the walk misses four winners in five.",
        choices=("As well as before", "It misses a few more", "It misses far more"),
        correct=2,
        settings={"search": "local", "radius": 0.0, **_SHORT},
        steps=_STEPS,
        fails=True,
        check=lambda lab: lab.measure()["local_agreement"] < 0.25,
    ),
    Experiment(
        title="A stranger",
        question="One of the six voices is kept out of training altogether. How well are its words read?",
        answer="Worse than the voices that it knows. That is why the first recognizers were trained for each speaker.",
        choices=("Just as well", "Worse", "No better than chance"),
        correct=1,
        settings={"stranger": True, **_SHORT},
        steps=3_500,
        check=lambda lab: 0.02 < lab.measure()["test_error"] < 0.5,
    ),
    Experiment(
        title="A noisy room",
        question="It learns in silence, and is tested in a hiss that leaves every word clear to you. How does it do?",
        answer="Badly. The hiss fills the quiet parts of the spectrum, so the paths run where no training word went.",
        choices=("Just as well", "A little worse", "Badly"),
        correct=2,
        settings={"noise": 0.3, **_SHORT},
        steps=_STEPS,
        fails=True,
        check=lambda lab: lab.measure()["test_error"] > 0.25,
    ),
)
