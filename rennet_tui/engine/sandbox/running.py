"""Runs a script in bubblewrap or the user's own `sandbox_command`, within limits."""

import asyncio
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.git.scratch import scratch_folder, temporary_folder
from rennet_tui.engine.background import run_in_thread
from rennet_tui.engine.command_output import CommandOutput
from rennet_tui.engine.sandbox.sides import Sides, write_archive
from rennet_tui.engine.sandbox.toolchains import LOGINS, search_path, toolchains
from rennet_tui.engine.settings.folders import data_folder, settings_path
from rennet_tui.engine.shell import run_shell
from rennet_tui.review.boards.proofs import STOPPED_AT_LIMIT, ScriptRun
from rennet_tui.review.bounds import bound_line, last_lines
from rennet_tui.review.change import Change, Side
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Settings
from rennet_tui.review.text import one_line

MEMORY_BYTES = 4 << 30
"""The limit on the script's memory, including the files that it writes, which are kept there."""
COVER_BYTES = 64 << 20
PROCESSES = 512
TASKS = 4_096
"""The most processes and threads. The kernel enforces it between our checks, except for root."""
PRINTED_BYTES = 4 << 20
KEPT_BYTES, KEPT_LINES, LINE_BYTES = 2_000, 200, 300
WATCH_SECONDS = 0.1

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
IN_ETC = (
    "alternatives", "ld.so.*", "passwd", "group", "nsswitch.conf", "hosts", "localtime",
    "os-release", "protocols", "services", "mime.types", "ssl/certs", "fonts", "terminfo",
    "java*", "python3*", "perl", "php",
)  # fmt: skip
ISOLATION = (
    "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL",
    "--die-with-parent", "--new-session", "--hostname", "sandbox",
    "--dev", "/dev", "--proc", "/proc", "--remount-ro", "/proc", "--dir", "/tmp",
)  # fmt: skip
VARIABLES = {"LANG": "C.UTF-8", "NO_COLOR": "1", "CARGO_NET_OFFLINE": "true", "GOPROXY": "off"}
STARTED = "rennet: the script starts"
"""Printed just before the script starts. A failure before this line is the sandbox's own."""
REMEDY = (
    "Install bubblewrap 0.11 or later, with user namespaces allowed, or set sandbox_command to run "
    "scripts in a container."
)


class SandboxError(RennetError):
    """The script was not run."""


def check_sandbox(settings: Settings) -> str:
    """Names the sandbox that scripts would run in, or refuses."""
    if settings.sandbox_command:
        return "sandbox_command (not tried)"
    with temporary_folder() as empty:
        words = [_bubblewrap(), *ISOLATION, *_system(), *_overlay(empty)]
        tried = subprocess.run([*words, "/bin/sh"], env={}, input=b"", capture_output=True)
    if tried.returncode:
        reason = one_line(tried.stderr.decode(errors="replace").strip().rstrip("."))
        raise SandboxError(f"The sandbox does not start: {reason}.", REMEDY)
    return "bubblewrap"


class Sandbox:
    """Runs scripts on either side of one change."""

    def __init__(
        self, repository: Repository, change: Change, settings: Settings, staged: bool = False
    ) -> None:
        self._repository, self._change = repository, change
        self._settings, self._staged = settings, staged
        own = (data_folder(), settings_path(), repository.common_dir, scratch_folder())
        self._private = [path.resolve() for path in own]

    async def run(self, script: str, side: Side) -> ScriptRun:
        """Runs the script in the checkout's root, with `sh` unless its first line is a `#!`."""
        with tempfile.TemporaryDirectory(dir=scratch_folder(), ignore_cleanup_errors=True) as name:
            folder = Path(name)
            try:
                command = await run_in_thread(lambda: self._prepare(script, side, folder))
            except (RennetError, OSError) as error:
                raise SandboxError(str(error)) from error
            output = await run_in_thread(lambda: CommandOutput(self._repository, KEPT_LINES))
            return await _Run(folder, self._repository.root, output).watch(
                command, self._settings.proof_seconds
            )

    def _prepare(self, script: str, side: Side, folder: Path) -> str:
        """Puts in `folder` all that the run needs, and gives the shell command that starts it."""
        settings, root = self._settings, self._repository.root
        given = [Path(path).expanduser() for path in settings.sandbox_paths]
        sides = Sides(
            self._repository,
            self._change,
            staged=self._staged,
            exclude=(*settings.exclude, *self._change.policy.settings.exclude),
            shown=[str(path) for path in given if not path.is_absolute()],
            private=self._private,
        )
        if not sides.holds_the_change:
            raise RennetError("The code was edited after this review.", "Review it again first.")
        file = folder / "script"
        file.write_text(script if script.startswith("#!") else f"#!/bin/sh\n{script}", "utf-8")
        file.chmod(0o755)
        start = f"echo {STARTED} && exec"
        if settings.sandbox_command:
            write_archive(sides.files(side), folder / "files.tar")
            inside = shlex.quote(f"{start} ./.rennet-proof")
            return (
                # The change may hold a link of that name, which `mv` would follow.
                "mkdir code && cd code && tar -xmf ../files.tar && rm -rf .rennet-proof && "
                "mv ../script .rennet-proof || exit\n"
                f"export RENNET_CHECKOUT={shlex.quote(str(root))}\n"
                f"{settings.sandbox_command.strip()} sh -c {inside}"
            )
        plan = sides.plan(side)
        write_archive(plan.write, folder / "files.tar")
        (folder / "remove").write_bytes(b"".join(os.fsencode(p) + b"\0" for p in plan.remove))
        needed = [*toolchains(root, plan.packages, sides.files(side)), *given]
        path = os.pathsep.join(map(str, search_path(plan.packages)))
        variables = {**VARIABLES, "HOME": str(Path.home()), "PATH": f"/usr/bin:/bin:{path}"}
        inside = (
            "xargs -0 rm -rf -- </proof/remove && tar -xmf /proof/files.tar --no-same-owner && "
            f"PATH={shlex.quote(path)} && {start} /proof/script"
        )
        words = [
            # Bubblewrap's own environment can be read from inside, so it starts without the user's.
            *("env", "-i", *(f"{name}={value}" for name, value in variables.items())),
            *(_bubblewrap(), *ISOLATION, *_system(), "--tmpfs", str(Path.home())),
            *self._mounts(path for path in needed if path.is_absolute()),
            *(word for hidden in plan.cover for word in _cover(hidden)),
            *("--ro-bind", str(folder), "/proof", "--chdir", str(root)),
            *(["prlimit", f"--nproc={TASKS}", "--core=0"] if shutil.which("prlimit") else []),
            *("sh", "-c", inside),
        ]
        return f"exec {shlex.join(words)}"

    def _mounts(self, needed: Iterable[Path]) -> Iterator[str]:
        """Bubblewrap's arguments to mount toolchains and the checkout, with secrets hidden."""
        root, home = self._repository.root, Path.home()
        system = [top for top in _system_paths() if not home.is_relative_to(top)]
        mounted: list[Path] = []
        for path in sorted(set(needed)):
            if path.exists() and not any(map(path.is_relative_to, [root, *system, *mounted])):
                mounted.append(path)
                yield from _overlay(path) if path.is_dir() else ("--ro-bind", str(path), str(path))
        for top in (*system, *mounted):
            real = top.resolve()
            own = [path.relative_to(real) for path in self._private if path.is_relative_to(real)]
            for hidden in (top / name for name in (*map(Path, LOGINS), *own)):
                if os.access(hidden, os.F_OK) and not hidden.is_symlink():
                    yield from _cover(hidden)
        yield from _overlay(root)


class _Run:
    """One running script, which is killed as soon as it exceeds a limit."""

    def __init__(self, folder: Path, root: Path, output: CommandOutput) -> None:
        self._folder, self._root, self._output = folder, root, output
        self._started = False
        self._printed = 0

    async def watch(self, command: str, seconds: float) -> ScriptRun:
        loop = asyncio.get_running_loop()
        deadline, passed = loop.time() + seconds, ""
        shell = run_shell(f"echo $$ >pid\n{command}", self._folder, "", self._add)
        running = asyncio.create_task(shell)
        try:
            while not passed and (await asyncio.wait([running], timeout=WATCH_SECONDS))[1]:
                is_late = loop.time() > deadline
                passed = (
                    f"{seconds:g} seconds" if is_late else await run_in_thread(self._exceeded_limit)
                )
        finally:
            running.cancel()
            await asyncio.wait([running])
        lines = [bound_line(line, limit=LINE_BYTES) for line in self._output.lines_so_far()]
        lines += [f"[stopped at the limit of {passed}]"] if passed else []
        exit_code = STOPPED_AT_LIMIT if passed else running.result()
        if not self._started:
            reason = one_line(" ".join(lines[-2:])) or f"exit code {exit_code}"
            raise SandboxError(f"The sandbox did not start the script: {reason}")
        return ScriptRun(exit_code=exit_code, output=last_lines(lines, limit=KEPT_BYTES))

    def _add(self, line: str) -> None:
        self._printed += len(line) + 1
        if line == STARTED:
            self._started = True
        elif self._printed <= PRINTED_BYTES:
            # Output may be posted, and where the checkout is says nothing about the code.
            self._output.add(line.replace(f"{self._root}/", ""))

    def _exceeded_limit(self) -> str:
        """Names the limit on output, processes or memory that the script exceeds. Empty if none."""
        if self._printed > PRINTED_BYTES:
            return f"{PRINTED_BYTES >> 20} MiB of output"
        processes: list[psutil.Process] = []
        with suppress(OSError, ValueError, psutil.Error):
            top = psutil.Process(int((self._folder / "pid").read_text()))
            processes = top.children(recursive=True)
        if len(processes) > PROCESSES:
            return f"{PROCESSES} processes"
        used = 0
        for process in processes:
            with suppress(psutil.Error):
                used += process.memory_info().rss
        with suppress(OSError, IndexError):
            inside = f"/proc/{processes[0].pid}/root"
            if self._started and Path(inside, "proof/files.tar").exists():
                for place in ("/", "/dev", Path.home()):  # the overlays write to the first
                    used += shutil.disk_usage(f"{inside}{place}").used
        return f"{MEMORY_BYTES >> 20:,} MiB of memory and files" if used > MEMORY_BYTES else ""


def _bubblewrap() -> str:
    if program := shutil.which("bwrap"):
        return program
    raise SandboxError("There is no sandbox to run a proof in.", REMEDY)


def _system_paths() -> list[Path]:
    """Programs and libraries, and of `/etc` only what they need in order to start."""
    return [*map(Path, SYSTEM), *(path for glob in IN_ETC for path in Path("/etc").glob(glob))]


def _system() -> Iterator[str]:
    for path in map(str, _system_paths()):
        yield from ("--ro-bind-try", path, path)


def _cover(path: Path) -> tuple[str, ...]:
    """Bubblewrap's arguments to hide a path under an empty folder or file."""
    empty = ("--size", str(COVER_BYTES), "--tmpfs") if path.is_dir() else ("--dev-bind", os.devnull)
    return *empty, str(path)


def _overlay(folder: Path) -> tuple[str, ...]:
    """Bubblewrap's arguments to mount a folder whose writes are lost and whose sockets fail."""
    return "--overlay-src", str(folder.resolve()), "--tmp-overlay", str(folder)
