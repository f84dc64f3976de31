"""`python -m benchmarks [NAME ...]` measures, and writes docs/benchmarks.md with the new figures to runs/."""

import importlib
import io
import re
import sys
from contextlib import redirect_stdout
from pathlib import Path

ROOT = Path(__file__).parents[1]
# The page says which benchmarks there are: each fills the space between its two comments.
BLOCK = re.compile(r"(<!-- benchmark: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def main(chosen):
    page, out = (ROOT / "docs" / "benchmarks.md").read_text(encoding="utf-8"), ROOT / "runs" / "benchmarks.md"
    names = [match[2] for match in BLOCK.finditer(page)]
    if not set(chosen) <= set(names):
        sys.exit(f"Choose from: {', '.join(names)}")
    out.parent.mkdir(exist_ok=True)
    for name in chosen or names:
        print(f"## {name}\n", flush=True)
        with redirect_stdout(io.StringIO()) as printed:
            importlib.import_module(f"benchmarks.{name}").main()
        figures = printed.getvalue().strip()
        print(figures + "\n", flush=True)
        block = next(match for match in BLOCK.finditer(page) if match[2] == name)
        page = f"{page[: block.end(1)]}\n{figures}\n\n{page[block.start(3) :]}"
        out.write_text(page, encoding="utf-8")
    print(f"The page is in {out}.")


if __name__ == "__main__":
    main(sys.argv[1:])
