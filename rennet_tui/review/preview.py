"""What the screen shows in its first frame, while the review is still opening."""

from typing import NamedTuple

from rennet_tui.review.agent import AgentNotes
from rennet_tui.review.boards.elements import LENSES, Board
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.change import Change, Target
from rennet_tui.review.reading import Reading
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import Review


class Preview(NamedTuple):
    """A diff that is only for drawing: it may lack files, and has had no full scan for secrets."""

    change: Change
    target: Target
    settings: Settings

    def as_review(self) -> Review:
        """A review of this diff, with empty boards and no id.

        Nothing is validated, since building the first validator would hold up the first frame.
        """
        boards = dict.fromkeys(LENSES, Board.model_construct())
        generation = Generation.model_construct(number=1, change=self.change, boards=boards)
        return Review.model_construct(
            id="",
            target=self.target,
            generations=(generation,),
            reading=Reading.model_construct(),
            agent=AgentNotes.model_construct(),
        )
