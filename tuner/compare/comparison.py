"""A finished comparison, as terminal text or as one offline page."""

import shutil
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

lazy from rich import box, table
lazy from rich.console import Console

from tuner.compare.verdict import PairedVerdict
from tuner.errors import UserError
from tuner.presentation.page import PageSection, TextTable, render
from tuner.storage import check_may_replace, write_text


@dataclass(frozen=True)
class Comparison:
    labels: tuple[str, str]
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
        say(f"A: {self.labels[0]}", f"B: {self.labels[1]}", "", f"{verdict.answer}.", verdict.detail)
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

    def html(self) -> str:
        return render("tuner.compare", "compare.html.j2", **vars(self))

    def write_html(self, path: Path, overwrite: bool = False) -> Path:
        path = Path(path)
        if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
            raise UserError(f"--out must name an HTML file, such as comparison.html, not {path}.")
        check_may_replace(path, overwrite)
        write_text(path, self.html())
        return path


def _printable(text: str) -> str:
    """Control characters in a user's text would otherwise drive the terminal."""
    return "".join(repr(each)[1:-1] if ord(each) < 32 or 127 <= ord(each) < 160 else each for each in text)
