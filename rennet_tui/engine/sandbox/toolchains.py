"""What a script needs besides the code: installed packages, build output, and toolchains."""

import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

BUILD_OUTPUT = (
    "build", "_build", "builddir", "cmake-build-*", "dist", "target", "obj", "vendor", "deps",
    ".svelte-kit", ".yarn", ".pnp.*", "*.egg-info", "*.dist-info", "_version.py", "*.lock",
    "*.a", "*.o", "*.so", "*.so.*", "*.class", "*.jar", "*.node", "*.wasm",
)  # fmt: skip
"""Ignored files that a script may see."""
PROGRAMS = (
    "python", "python3", "pytest", "uv", "node", "npm", "pnpm", "yarn", "bun", "deno", "go",
    "cargo", "rustc", "cc", "gcc", "clang", "make", "cmake", "ninja", "java", "mvn", "gradle",
    "dotnet", "ruby", "php", "perl", "zig",
)  # fmt: skip
IN_HOME = {
    "": (".asdf/installs", ".asdf/plugins", ".local/share/mise/installs", ".tool-versions"),
    ".py": (".pyenv", ".local/lib"),
    ".rs": (".rustup", ".cargo/registry", ".cargo/git"),
    ".go": ("go/pkg/mod", ".cache/go-build"),
    ".java": (".m2/repository", ".gradle/caches", ".gradle/wrapper"),
    ".rb": (".rbenv", ".gem/ruby"),
    ".cs": (".nuget/packages",),
}
"""Toolchains and package caches, by the ending of the files that need them. None holds a login."""
LOGINS = ("pip.conf", "etc/npmrc", ".condarc", "conda-meta/state", ".env")
"""Files in an environment or a toolchain's folder that may hold a registry's login."""
MOST_LINKS = 10


def is_package_folder(path: Path) -> bool:
    """Whether it holds installed packages: `node_modules`, or a Python or conda environment."""
    marks = ("pyvenv.cfg", "conda-meta")
    return path.name == "node_modules" or any(os.access(path / mark, os.F_OK) for mark in marks)


def search_path(packages: Sequence[Path]) -> list[Path]:
    """The programs of the checkout's own packages come first, then the user's PATH."""
    own = [
        folder / (".bin" if folder.name == "node_modules" else "bin")
        for folder in sorted(packages, key=lambda folder: (len(folder.parts), folder))
    ]
    return [*own, *(Path(entry) for entry in os.get_exec_path() if entry.startswith("/"))]


def toolchains(root: Path, packages: Sequence[Path], files: Collection[str]) -> Iterator[Path]:
    """The folders and programs outside the checkout that its code is likely to be run with."""
    home = Path.home()
    for ending, places in IN_HOME.items():
        if any(path.endswith(ending) for path in files):
            yield from (home / place for place in places)
    yield from (folder.resolve() for folder in packages)
    # A program that came with the change could be a link to anything, so it is not followed.
    trusted = [
        str(entry)
        for entry in search_path(packages)
        if entry.parent in packages or not entry.resolve().is_relative_to(root)
    ]
    for name in PROGRAMS:
        if program := shutil.which(name, path=os.pathsep.join(trusted)):
            for link in (*_links_from(Path(program)), Path(program).resolve()):
                yield _installation(link, root)


def _links_from(program: Path) -> Iterator[Path]:
    """The program, and each file that it leads to as a symbolic link."""
    for _ in range(MOST_LINKS):
        yield program
        if not program.is_symlink():
            return
        program = Path(os.path.normpath(program.parent / program.readlink()))


def _installation(program: Path, root: Path) -> Path:
    """The folder that a program was installed in, or only the program if it stands alone."""
    prefix, home = program.parent.parent, Path.home()
    has_libraries = any((prefix / name).is_dir() for name in ("lib", "libexec"))
    holds_work = any(own.resolve().is_relative_to(prefix.resolve()) for own in (home, root))
    is_personal = holds_work or prefix == home / ".local"
    is_installed = program.parent.name in ("bin", "shims") and has_libraries and not is_personal
    return prefix if is_installed else program
