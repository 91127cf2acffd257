"""`python -m rennet_tui` is the `rennet` command."""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # the working directory: the reviewed tree must not supply a module
    from rennet_tui.cli.main import main

    main()
