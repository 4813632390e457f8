"""What `compare` returns, and the ways in which it shows itself."""

import json
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from .._files.writing import write_text
from .._gates.candidates import text
from .._gates.candidates.ranking import Ranking
from .._model.text import aligned, printable
from .candidates_page import page_data
from .markdown import markdown_table, markdown_text
from .page import render_page

_FORMAT = 1


class Candidates:
    """Several candidates against one baseline, the best on the primary measure first."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking
        self._table = text.table(ranking)
        self._notes = [printable(note) for note in text.notes(ranking)]
        self.summary = printable(text.summary(ranking))
        #: A candidate's name, or None to keep the baseline.
        self.recommended = ranking.recommended.name if ranking.recommended else None
        #: At least one passed the gate.
        self.passed = any(one.passed for one in ranking.candidates)

    def rows(self) -> list[dict[str, Any]]:
        """A flat dict for each candidate, as pandas and Polars take them."""
        return text.flat_rows(self._ranking)

    def write_html(self, path: str | PathLike[str]) -> None:
        """Write one page with the table, the plots and some users' lists."""
        page = render_page(
            "candidates.html",
            title="Candidates · recjudge",
            assets=["charts.css", "charts.js", "candidates.css", "candidates.js"],
            data={"candidates": page_data(self._ranking)},
            summary=self.summary,
            notes=self._notes,
        )
        write_text(Path(path), page)

    def __repr__(self) -> str:
        return "\n".join([self.summary, *aligned(self._table, "<><><<"), *self._notes])

    def _repr_html_(self) -> str:
        headings, *rows = ([escape(cell) for cell in row] for row in self._table)
        head = f"<tr><th>{'</th><th>'.join(headings)}</th></tr>"
        body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
        notes = "".join(f"<p>{escape(note)}</p>" for note in self._notes)
        content = f"<p><strong>{escape(self.summary)}</strong></p><table>{head}{body}</table>{notes}"
        # Or Jupyter would read the text between two dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'


def write_candidates_json(path: Path, found: Candidates) -> None:
    data = {"summary": found.summary, "recommended": found.recommended, "passed": found.passed, "rows": found.rows()}
    write_text(path, json.dumps({"format": _FORMAT, **data}, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def write_candidates_markdown(path: Path, found: Candidates) -> None:
    headings, *rows = found._table
    blocks = [f"## {markdown_text(found.summary, 1000)}", markdown_table(headings, rows)]
    blocks += [f"Note: {markdown_text(note, 1000)}" for note in found._notes]
    write_text(path, "\n\n".join(blocks) + "\n")
