"""Removes each safety check of the kernel in turn, and lists those that no test misses.

A check is the condition of an `if` that raises or returns, or one term of such a condition or of a returned `and`.
Usage: python tests/faults/mutants.py [MODULE...]
"""

import ast
import copy
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
KERNEL = CHECKOUT / "src/seal/kernel"
TESTS = sorted((CHECKOUT / "tests/kernel").glob("test_*.py"))
# Removing one of these changes no result: "module: condition", and why.
HARMLESS = dict(
    line.rsplit("  # ", 1) for line in Path(__file__).with_name("harmless_mutants.txt").read_text().splitlines()
)


def checks(tree):
    """Each check, with the value that switches it off."""
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise | ast.Return):
            yield node.test, False
            yield from terms(node.test)
        elif isinstance(node, ast.Return) and isinstance(node.value, ast.BoolOp) and isinstance(node.value.op, ast.And):
            yield from terms(node.value)


def terms(condition):
    if isinstance(condition, ast.BoolOp):
        yield from ((term, isinstance(condition.op, ast.And)) for term in condition.values)


def mutants(path):
    tree = ast.parse(path.read_text())
    for index, (check, _) in enumerate(checks(tree)):
        mutant = copy.deepcopy(tree)
        target, off = list(checks(mutant))[index]
        # It still runs, so that a name which it binds is there.
        still_run = ast.Tuple([copy.copy(target), ast.Constant(off)], ast.Load())
        target.__class__, target.__dict__ = (
            ast.Subscript,
            {"value": still_run, "slice": ast.Constant(1), "ctx": ast.Load()},
        )
        yield path, f"{path.relative_to(KERNEL)}: {ast.unparse(check)}", ast.unparse(mutant)


def passes_tests(path, source):
    """The tests that name the module run first, since they are the likeliest to fail."""
    tests = sorted(TESTS, key=lambda test: (path.stem not in test.name, -test.read_text().count(path.stem)))
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(CHECKOUT / "src", folder, dirs_exist_ok=True)
        Path(folder, path.relative_to(CHECKOUT / "src")).write_text(source)
        command = [sys.executable, "-m", "pytest", "-xq", "-p", "no:cacheprovider", "--timeout", "30", *tests]
        done = subprocess.run(command, env={**os.environ, "PYTHONPATH": folder}, capture_output=True, check=False)
    return done.returncode == 0


def main():
    paths = [path for path in sorted(KERNEL.rglob("*.py")) if not sys.argv[1:] or path.stem in sys.argv[1:]]
    if not passes_tests(paths[0], paths[0].read_text()):
        sys.exit("the kernel's tests fail without any change")
    trials = [mutant for path in paths for mutant in mutants(path) if mutant[1] not in HARMLESS]
    survivors = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for (_, name, _), survived in zip(
            trials, pool.map(lambda each: passes_tests(each[0], each[2]), trials), strict=True
        ):
            if survived:
                survivors += 1
                print(name, flush=True)
    print(f"{len(trials) - survivors} of {len(trials)} removals were caught")
    sys.exit(1 if survivors else 0)


if __name__ == "__main__":
    main()
