"""What a class adds to the stage: revealed drawings, points that are waiting, and one student's points."""

from collections.abc import Sequence
from dataclasses import replace

from chalknet.engine.screen import RunView, Screen
from chalknet.picture import AnyMark, Lines, Panel, Picture, Points
from chalknet.rooms.board import Board
from chalknet.rooms.polls import Answer, drawings

_DRAWINGS_ON_THE_PROJECTOR = 400
_DRAWINGS_ON_A_PHONE = 24


def main_panel(picture: Picture) -> Panel:
    """The one that students tap and draw on."""
    return picture.stage(for_data=True)


class Overlay:
    def __init__(self, board: Board) -> None:
        self.singled_out: int | None = None
        """The student whose points are ringed on the presenter's screen."""
        self._board = board
        self._drawings: tuple[str | None, list[Lines], list[Lines]] = (None, [], [])

    def show_drawings(self, board: str | None, answers: Sequence[Answer]) -> None:
        shown = answers if board else ()
        self._drawings = board, drawings(shown, _DRAWINGS_ON_THE_PROJECTOR), drawings(shown, _DRAWINGS_ON_A_PHONE)

    def over(self, screen: Screen, *, phone: bool = False) -> Screen:
        board, (drawn_on, many, few) = self._board, self._drawings
        marks: list[AnyMark] = [*(few if phone else many)] if drawn_on == board.id else []
        if waiting := board.waiting:
            xy, classes = [point.xy for point in waiting], [point.label for point in waiting]
            marks.append(Points(xy, classes=classes, hollow=True, opacity=0.6, size=4.5, legend="not added yet"))
        if not phone and self.singled_out is not None and (own := board.points_of(self.singled_out)):
            marks.append(Points([point.xy for point in own], shape="ring", size=13, role="alert"))
        return replace(screen, runs=[_marked(run, marks) for run in screen.runs]) if marks else screen


def _marked(run: RunView, marks: Sequence[AnyMark]) -> RunView:
    main = main_panel(run.picture)
    marked = main if main.z else replace(main, marks=[*main.marks, *marks])
    panels = [marked if panel is main else panel for panel in run.picture.panels]
    return replace(run, picture=replace(run.picture, panels=panels))
