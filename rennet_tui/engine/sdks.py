"""Imports a model's SDK ahead of its first use, since that takes about a second."""

from rennet_tui.review.settings import Settings
from rennet_tui.seats.providers.loading import import_sdk, in_background

SDKS = {
    **dict.fromkeys(("anthropic", "bedrock", "vertex", "local"), "anthropic"),
    **dict.fromkeys(("openai", "gemini", "openrouter"), "openai"),
}
"""By provider, the package that it imports."""


def load_sdk_early(settings: Settings) -> None:
    """Starts the import on a thread, to run while git, the secret scanner or a worker does.

    A failure is ignored here: the provider meets it again, and says what to do.
    """
    provider = settings.member("flagged")[0].provider
    if provider == "anthropic":
        from rennet_tui.seats.providers.api import key_variable

        if not key_variable():
            return
    if name := SDKS.get(provider):
        in_background(lambda: import_sdk(name))
