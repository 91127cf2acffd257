"""Sets the task, plan or ticket that a review's change is judged against."""

from pathlib import Path

from rennet_tui.changes.capture import Capture
from rennet_tui.changes.secrets.credentials import holds_credentials, mask
from rennet_tui.engine.generations import start_generation
from rennet_tui.engine.locks import lock_review
from rennet_tui.engine.session import Session
from rennet_tui.review.change import Giver
from rennet_tui.review.errors import RennetError
from rennet_tui.review.rounds import open_round
from rennet_tui.review.state import IntentGiven

INTENT_BYTES = 128 << 10


def read_intent(name: str) -> str:
    """The text of an intent file."""
    if holds_credentials(name):
        raise RennetError(f"{name} holds credentials, and is never sent. Name another file.")
    try:
        with Path(name).expanduser().open(encoding="utf-8-sig") as file:
            text = file.read(INTENT_BYTES + 1)
    except OSError as error:
        raise RennetError(f"Cannot read the intent {name}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise RennetError(f"The intent {name} is not UTF-8. Save it as that.") from error
    if not text.strip():
        raise RennetError(f"The intent {name} is empty.")
    return text


def given_intent(text: str, by: Giver = "human") -> IntentGiven:
    """The event that sets an intent, with secrets masked. Empty text removes the intent."""
    if len(text.encode()) > INTENT_BYTES:
        raise RennetError(f"The intent is over {INTENT_BYTES >> 10} KiB, the limit. Shorten it.")
    return IntentGiven(by=by, text=mask(text.strip()))


def set_intent(session: Session, text: str, by: Giver = "human") -> bool:
    """Sets an open review's intent. True if that started a generation, which `resume` drafts.

    While a round is open, the intent takes effect with the generation that the round makes.
    """
    given, before = given_intent(text, by), len(session.review.generations)
    with lock_review(session):
        review = session.emit(given)
        if not open_round(review.rounds):
            start_generation(session, Capture(review.latest.change, session.tree(), key=""))
    return len(session.review.generations) > before
