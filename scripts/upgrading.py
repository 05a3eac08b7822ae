"""The upgrade steps of CHANGELOG.md, and what they do to a release's files."""

import re
from dataclasses import dataclass

Files = dict[str, str]


@dataclass
class Step:
    """A `diff` block: each run of `-` lines, with the `+` lines that replace it."""

    title: str
    changes: list[tuple[str, str]]

    def apply(self, files: Files) -> Files:
        """The files with each change made wherever its whole lines stand."""
        for old, new in self.changes:
            files = {name: new.join(split_at(old, text)) for name, text in files.items()}
        return files

    def unmatched(self, files: Files) -> list[str]:
        """The lines to replace that no file has."""
        texts = files.values()
        return [old for old, _ in self.changes if not any(split_at(old, it)[1:] for it in texts)]


def split_at(lines: str, text: str) -> list[str]:
    return re.split("^" + re.escape(lines), text, flags=re.MULTILINE)


def steps_from(version: str, changelog: str) -> list[Step]:
    """The steps under "Upgrading from VERSION", in their order."""
    section = changelog.partition(f"\n### Upgrading from {version}\n")[2]
    steps, title = [], version
    parts = r"^(#{2,5}) ([^\n]*)|^```(\w*)\n(.*?)^```$"
    for level, heading, language, block in re.findall(parts, section, re.MULTILINE | re.DOTALL):
        if level.startswith("####"):
            title = heading
        elif level:
            break
        elif language == "diff":
            steps.append(Step(title, changes_in(title, block)))
    return steps


def changes_in(title: str, block: str) -> list[tuple[str, str]]:
    def unmarked(lines: str) -> str:
        return re.sub(r"(?m)^[-+]", "", lines)

    runs = re.findall(r"(?m)^(?=[-+])((?:-.*\n)*)((?:\+.*\n)*)", block)
    if not runs or not all(old for old, _ in runs):
        raise SystemExit(f"CHANGELOG.md, {title}: `+` lines must follow the `-` lines they replace")
    return [(unmarked(old), unmarked(new)) for old, new in runs]
