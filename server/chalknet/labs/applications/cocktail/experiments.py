"""What to try at the cocktail party."""

from chalknet.labs.presets import Experiment

EXPERIMENTS = (
    Experiment(
        title="Huddled microphones",
        question="The microphones are a hand's width apart, and sound just alike. Can ICA still part the guests?",
        answer="Yes, by over 20 dB. Whitening magnifies the tiny differences. Now add hiss: it magnifies that too.",
        choices=("Yes, fully", "Only one guest", "No"),
        correct=0,
        settings={"spots": (2.99, 2.66, 3.06, 2.59, 2.95, 2.57)},
        steps=30,
        check=lambda lab: lab.measure()["separation"] > 20 and lab.measure()["microphones_alone"] < 0,
    ),
    Experiment(
        title="Too few microphones",
        question="There are three guests, and two microphones. What comes out?",
        answer="Two blends. A weighted sum of two microphones can cancel one guest, but never two.",
        choices=("All three guests", "Two guests, clean", "Two blends"),
        correct=2,
        settings={"microphones": 2},
        steps=60,
        fails=True,
        check=lambda lab: lab.party.clarity(lab.learner.unmixing).max() < 15,
    ),
    Experiment(
        title="Rain and wind",
        question="A man speaks through rain and wind, which are both Gaussian noise. Which come out clean?",
        answer="Only the man. Any blend of two Gaussians is as Gaussian as any other, so those two stay mixed.",
        choices=("All three", "Only the man", "None"),
        correct=1,
        settings={"guests": ("man", "rain", "wind")},
        steps=30,
        fails=True,
        check=lambda lab: lab.party.clarity(lab.learner.unmixing)[:, 0].max() > 20 > lab.measure()["separation"],
    ),
    Experiment(
        title="Two hearts",
        question="Five leads on a pregnant woman all show her heart. Is her child's in there, too?",
        answer="Yes. One component beats 140 times a minute, against her 78. Breathing and hum come apart too.",
        choices=("Yes, in a component of its own", "It is too faint to find"),
        correct=0,
        preset="hearts",
        steps=60,
        check=lambda lab: abs(lab.measure()["fastest_beat"] - 140) < 2 and abs(lab.measure()["slowest_beat"] - 78) < 2,
    ),
)
