"""A finished comparison, as terminal text or as one offline page."""

import os
import shutil
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from urllib.parse import quote

lazy from rich import box, table
lazy from rich.console import Console

from tuner.compare.verdict import PairedVerdict
from tuner.errors import UserError
from tuner.presentation.page import PageSection, TextTable, render
from tuner.storage import check_may_replace, write_text


@dataclass(frozen=True)
class Comparison:
    labels: tuple[str, str]
    folders: tuple[Path, Path]
    subjects: tuple[str, str]  # what each run predicts
    verdict: PairedVerdict
    sections: list[PageSection]

    def text(self) -> str:
        buffer = StringIO()
        width = min(max(shutil.get_terminal_size((100, 24)).columns, 60), 120)
        # Users' names must not be read as markup or emoji codes.
        console = Console(file=buffer, width=width, markup=False, emoji=False, color_system=None, force_jupyter=False)

        def say(*lines: str) -> None:
            console.print("\n".join(map(_printable, lines)))

        def show(block: TextTable) -> None:
            grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False)
            for index, name in enumerate(block.header):
                grid.add_column(name, justify="left" if index in block.text_columns else "right", overflow="fold")
            for row in block.rows:
                grid.add_row(*map(_printable, row))
            console.print("", grid)

        verdict = self.verdict
        for letter, label, subject in zip("AB", self.labels, self.subjects, strict=True):
            say(f"{letter}: {label}, which predicts {subject}")
        say("", f"{verdict.answer}.", verdict.detail)
        for caution in verdict.cautions:
            say(f"Caution: {caution}")
        if verdict.table:
            show(verdict.table)
            say("", verdict.table.reading)
        for section in self.sections:
            say("", section.title.upper(), section.lead, *section.remarks)
            for block in section.blocks:
                if isinstance(block, TextTable):
                    show(block)
        return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())

    def html(self, folder: Path = Path()) -> str:
        """The page, with links to the runs' reports that work from `folder`."""
        links = [_link(run / "report.html", folder) for run in self.folders]
        return render("tuner.compare", "compare.html.j2", links=links, **vars(self))

    def write_html(self, path: Path, overwrite: bool = False) -> Path:
        path = Path(path)
        if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
            raise UserError(f"--out must name an HTML file, such as comparison.html, not {path}.")
        check_may_replace(path, overwrite)
        write_text(path, self.html(path.parent))
        return path


def _link(file: Path, folder: Path) -> str:
    """Relative, so that it survives moving the page with the runs, unless they are on another drive."""
    file, folder = file.resolve(), folder.resolve()
    if file.anchor != folder.anchor:
        return file.as_uri()
    return quote(os.fsencode(file.relative_to(folder, walk_up=True).as_posix()))


def _printable(text: str) -> str:
    """Control characters in a user's text would otherwise drive the terminal."""
    return "".join(repr(each)[1:-1] if ord(each) < 32 or 127 <= ord(each) < 160 else each for each in text)
