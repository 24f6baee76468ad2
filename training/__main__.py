"""Trains the main-content model on a folder of pages with gold text."""

import argparse
from pathlib import Path

from extraction.content.model import MODEL_FILE
from training.examples import examples_of
from training.pages import load_pages
from training.trainer import trained


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds *.jsonl.gz files, a page to a line")
    parser.add_argument(
        "--output", type=Path, default=MODEL_FILE, help="by default, the model in the package"
    )
    arguments = parser.parse_args()
    examples = examples_of(load_pages(arguments.folder))
    if not examples:
        parser.error(f"{arguments.folder} has no *.jsonl.gz file with a page that may be trained on")
    arguments.output.write_bytes(trained(examples))
    print(f"Wrote {arguments.output}, from {len({example.page.id for example in examples})} pages.")


if __name__ == "__main__":
    main()
