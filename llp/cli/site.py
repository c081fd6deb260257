"""The notebooks as a small linked site. It needs no network and no scripts: formulas become MathML."""

import html
import re
from pathlib import Path

import nbformat
from latex2mathml.converter import convert
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from llp._utils.page import page
from llp._utils.paths import NOTEBOOKS

_CODE_STYLE = HtmlFormatter().get_style_defs(".highlight")


class _Renderer(IPythonRenderer):
    def block_math(self, body: str) -> str:
        return convert(body, display="block")

    def inline_math(self, body: str) -> str:
        return convert(body)

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return super().link(text, re.sub(r"^(\w+)\.ipynb", r"\1.html", url), title)


def write_site(out: Path) -> Path:
    """Write out/html and return its index. A notebook not run into `out` appears as it was shipped."""
    entries = []
    for source in sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb")):
        executed = out / "notebooks" / source.name
        notebook = nbformat.read(executed if executed.exists() else source, as_version=4)
        heading, opening, *_ = notebook.cells[0].source.split("\n\n")
        title, name = heading.removeprefix("# "), f"{source.stem}.html"
        body = "".join(_cell(cell) for cell in notebook.cells)
        page(
            out / "html" / name,
            title,
            f'<nav><a href="index.html">All notebooks</a></nav>{body}',
            _CODE_STYLE,
        )
        origin = "" if executed.exists() else " *Not run here; shown as shipped.*"
        entries.append(f"**[{title}]({name})**<br>{opening}{origin}")
    title = "Logistic label propagation, replicated"
    return page(out / "html" / "index.html", title, markdown("\n\n".join([f"# {title}", *entries])))


def markdown(text: str) -> str:
    return MarkdownWithMath(renderer=_Renderer(escape=False, exclude_anchor_links=True)).render(text)


def _cell(cell: NotebookNode) -> str:
    if cell.cell_type == "markdown":
        return markdown(cell.source)
    body = highlight(cell.source, PythonLexer(), HtmlFormatter()) + "".join(map(_output, cell.outputs))
    is_answer = "answer" in cell.metadata.get("tags", [])
    return f"<details><summary>Answer</summary>{body}</details>" if is_answer else body


def _output(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        return f'<img alt="A figure, described in the text" src="data:image/png;base64,{data["image/png"]}">'
    if "text/html" in data:
        return data["text/html"]
    if "text/markdown" in data:
        return markdown(data["text/markdown"])
    return f"<pre>{html.escape(data.get('text/plain', output.get('text', '')))}</pre>"
