"""The dark and light themes, and the styles of text that follow whichever is in use."""

from textual.theme import Theme

MUTED = "$foreground-muted"
KEY = "bold $text-primary"
GOOD = "$text-success"
WARN = "$text-warning"
BAD = "$text-error"
CODE = "$text-accent"
TONES = {"info": "$text-primary", "warning": WARN, "error": BAD}

THEMES = {
    "dark": Theme(
        name="rennet-dark",
        primary="#7aa2f7",
        secondary="#bb9af7",
        accent="#7dcfff",
        success="#73c991",
        warning="#e0af68",
        error="#f7768e",
        foreground="#d5d9e5",
        background="#15171e",
        surface="#15171e",
        panel="#222634",
        variables={"foreground-muted": "#8b92a8", "border-blurred": "#3b4156"},
    ),
    "light": Theme(
        name="rennet-light",
        primary="#2f63d1",
        secondary="#7c4dcc",
        accent="#0f7ea8",
        success="#1f8a4c",
        warning="#b26a00",
        error="#d0304f",
        foreground="#22252e",
        background="#fbfbfc",
        surface="#fbfbfc",
        panel="#e9ebf1",
        dark=False,
        variables={"foreground-muted": "#646b7e", "border-blurred": "#c3c8d6"},
    ),
}
