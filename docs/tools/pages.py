"""MkDocs hooks: the parts of the manual whose source is outside this folder."""

import re
import subprocess
import sys
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[2]
TOP_FILES = {
    "README.md": "index.md",
    "CHANGELOG.md": "CHANGELOG.md",
    "CITATION.cff": "CITATION.cff",
    "LICENSE": "LICENSE",
}


def on_files(files, config):
    for source, name in TOP_FILES.items():
        text = (ROOT / source).read_text(encoding="utf-8").replace("](docs/", "](")
        files.append(File.generated(config, name, content=text))


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri != "commands.md":
        return markdown
    typer = [sys.executable, "-m", "typer", "edgewise.cli", "utils", "docs", "--name", "edgewise"]
    reference = subprocess.check_output(typer, text=True)
    # Typer's opening only lists the commands, which the page does already.
    return markdown + "\n" + reference[re.search("^## ", reference, re.MULTILINE).start() :]


def on_page_content(html, **_):
    """Docstrings open a formula with reStructuredText's double colon."""
    return html.replace("::</p>", ":</p>")
