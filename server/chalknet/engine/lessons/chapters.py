"""A lesson for each chapter, made from its labs' experiments in the order of the course."""

from itertools import groupby

from chalknet.engine.comparison import written
from chalknet.engine.lessons.file import Item, Lesson
from chalknet.labs.catalog import chapter_of, labs
from chalknet.labs.lab import AnyLab
from chalknet.labs.presets import Experiment
from chalknet.labs.settings import controls_of

_MOST_SETTINGS_NAMED = 5


def chapter_lessons() -> list[Lesson]:
    return [
        Lesson(title=chapter, items=[item for lab in members for item in _items(lab)])
        for chapter, members in groupby(labs().values(), chapter_of)
    ]


def _items(lab: type[AnyLab]) -> list[Item]:
    """The lab's ordinary run comes first, because its experiments are departures from that."""
    return [
        Item(title=lab.title, lab=lab.id, caption=lab.summary),
        *(
            Item(
                title=experiment.title,
                lab=lab.id,
                experiment=experiment.title,
                stop=experiment.steps,
                caption=_caption(lab, experiment),
                question=experiment.question,
                choices=list(experiment.choices),
                correct=experiment.correct,
                explanation=experiment.answer,
            )
            for experiment in lab.experiments
        ),
    ]


def _caption(lab: type[AnyLab], experiment: Experiment) -> str:
    """Names the data and the settings, since the controls are out of sight."""
    sentences = [f"Data: {lab.preset(experiment.preset).title}."] if lab.presets else []
    settings = lab.validate(experiment.settings)
    for name, control in controls_of(lab.settings_model()).items():
        if name in experiment.settings and control.effect != "view" and not control.hidden:
            value = getattr(settings, name)
            sentences.append(f"{control.label}: {dict(control.choices).get(value) or written(value)}.")
    return " ".join(sentences[: 1 + _MOST_SETTINGS_NAMED]) or lab.summary.partition(". ")[0].rstrip(".") + "."
