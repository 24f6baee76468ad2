"""Runs the benchmarks, and prints their results as Markdown."""

import argparse
import pkgutil
import sys
from importlib import import_module

import benchmarks
from benchmarks.support.report import Unmeasurable, hardware


def topics() -> list[str]:
    modules = pkgutil.iter_modules(benchmarks.__path__)
    return [module.name for module in modules if not module.ispkg and not module.name.startswith("_")]


def chosen_topics() -> list[str]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(topics())}")
    names: list[str] = parser.parse_args().names
    if unknown := [name for name in names if name not in topics()]:
        parser.error(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(topics())}")
    return names or topics()


def report(topic: str) -> bool:
    """Whether it could be measured. A missed target is a result, not a failure."""
    print(f"\n## {topic}", flush=True)
    try:
        for table in import_module(f"benchmarks.{topic}").run():
            print(f"\n{table.markdown()}", flush=True)
    except Unmeasurable as reason:
        print(f"\nNot measured: {reason}", flush=True)
        return False
    return True


def main() -> int:
    names = chosen_topics()
    print(f"# Benchmarks\n\n{hardware()}", flush=True)
    measured = [report(name) for name in names]
    return 0 if all(measured) else 1


if __name__ == "__main__":
    sys.exit(main())
