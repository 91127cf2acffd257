"""`python -m rennet_tui` is the `rennet` command."""

from rennet_tui.cli.main import main

main()
