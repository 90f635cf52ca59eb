"""The documents in a folder or under a glob, and what was left out."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kgchat.errors import KgchatError
from kgchat.knowledge.decoding import read_text
from kgchat.knowledge.formats import BY_SUFFIX

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_FILES = 100_000  # that are looked at, so without those in folders that are left out
OTHER_TYPE = "of another type"
_TOOLS_OWN = re.compile(
    r"node_modules|bower_components|site-packages|__pycache__|.+\.(?:egg|dist)-info"
    r"|.+[-.]lock\.(?:json|yaml)|npm-shrinkwrap\.json"
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")  # whatever the folder's name
_MAGIC = re.compile(r"[*?\[]")
_Patterns = set[tuple[str, ...]]  # what is still to match of a glob. The empty one matches all
_Rules = list[tuple[Path, "GitIgnoreSpec"]]  # each .gitignore with its folder, outermost first


class Found(NamedTuple):
    files: list[Path]
    skipped: dict[str, list[Path]]  # by reason

    def summary(self) -> str:
        """Like "2 hidden, 3 of another type (.png, .zip)"."""
        parts = []
        for reason, paths in self.skipped.items():
            kinds = sorted({path.suffix.lower() or path.name for path in paths})
            shown = ", ".join([*kinds[:5], "…"] if len(kinds) > 5 else kinds)
            parts.append(f"{len(paths):,} {reason}" + f" ({shown})" * (reason == OTHER_TYPE))
        return ", ".join(parts)


def is_glob(path: Path) -> bool:
    return bool(_MAGIC.search(str(path))) and not os.path.lexists(path)


def documents_in(path: Path) -> Found:
    """For a folder or a glob. Links to folders are not followed: they may loop, or lead outside."""
    fixed = tuple(takewhile(lambda part: not _MAGIC.search(part), path.parts))
    root = Path(*fixed) if is_glob(path) else path
    found = Found([], defaultdict(list))
    entries = _walk(root, {path.parts[len(root.parts) :]}) if root.is_dir() else ()
    for count, (entry, reason) in enumerate(entries, 1):
        if count > MAX_FILES:
            raise KgchatError(f"{path} holds over {MAX_FILES:,} files. Give a smaller folder.")
        (found.skipped[reason] if reason else found.files).append(entry)
    if not found.files:
        left_out = f" (left out: {found.summary()})" if found.skipped else ""
        verb = "matches" if is_glob(path) else "holds"
        raise KgchatError(f"{path} {verb} no document{left_out}. Check the path, or name a file.")
    found.files.sort()
    return found


def _walk(root: Path, patterns: _Patterns) -> Iterator[tuple[Path, str]]:
    """Each entry that matches, with the reason to leave it out or with ""."""
    pending = [(root, root.resolve(), patterns, _rules_above(root.resolve()))]
    while pending:
        folder, real, patterns, rules = pending.pop()
        rules = [*rules, *_rules_in(real)]
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            yield folder, "not open to you"
            continue
        for entry in entries:
            path, is_folder = folder / entry.name, os.path.isdir(entry)  # noqa: PTH112
            rest = _after(patterns, entry.name)
            if not (rest if is_folder else () in rest):
                continue
            if entry.name.startswith((".", "~$")):  # the second is Word's lock on an open file
                yield path, "hidden"
            elif _is_ignored(real / entry.name, is_folder, rules):
                yield path, "ignored by .gitignore"
            elif _is_made_by_tools(path, is_folder):
                yield path, "made by build tools"
            elif is_folder and not entry.is_symlink():
                pending.append((path, real / entry.name, rest, rules))
            elif not os.path.isfile(entry):  # noqa: PTH113
                yield path, "linked or special"
            else:
                yield path, "" if path.suffix.lower() in BY_SUFFIX else OTHER_TYPE


def _after(patterns: _Patterns, name: str) -> _Patterns:
    rest: _Patterns = set()
    for pattern in patterns:
        if not pattern:
            rest.add(())
        elif pattern[0] == "**":
            rest |= {pattern, *_after({pattern[1:]}, name)}
        elif name == pattern[0] or fnmatch(name.lower(), pattern[0].lower()):
            rest.add(pattern[1:])
    return rest


def _is_made_by_tools(path: Path, is_folder: bool) -> bool:
    """Installed packages and lock files, which would outweigh a project's own documents."""
    is_environment = is_folder and any(os.path.lexists(path / mark) for mark in _ENVIRONMENT_MARKS)
    return is_environment or bool(_TOOLS_OWN.fullmatch(path.name))


def _is_ignored(path: Path, is_folder: bool, rules: _Rules) -> bool:
    for folder, spec in reversed(rules):
        verdict = spec.check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False


def _rules_in(folder: Path) -> _Rules:
    file = folder / ".gitignore"
    if not os.path.isfile(file):  # noqa: PTH113
        return []
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec([])
    with suppress(KgchatError):  # an empty one
        for line in read_text(file, max_megabytes=1).split("\n"):
            with suppress(ValueError, re.error):  # git passes over a malformed line too
                spec += GitIgnoreSpec.from_lines([line])
    return [(folder, spec)]


def _rules_above(folder: Path) -> _Rules:
    """Those of the repository around it, unless they ignore all of what the user asked for."""
    rules: _Rules = []
    for parent in (folder, *folder.parents):
        rules = [*_rules_in(parent), *rules] if parent != folder else []
        if os.path.lexists(parent / ".git"):
            return [] if _is_ignored(folder / "any file", False, rules) else rules
    return []
