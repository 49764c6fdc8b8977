import re
from collections import defaultdict
from graphlib import TopologicalSorter

from pfm.study.source import PACKAGE


def test_imports_between_packages_run_one_way():
    needs = defaultdict(set)
    for file in PACKAGE.rglob("*.py"):
        own = file.relative_to(PACKAGE).with_suffix("").parts[0]
        needs[own] |= set(re.findall(r"from pfm\.(\w+)", file.read_text("utf-8"))) - {own}
    order = list(TopologicalSorter(needs).static_order())  # raises on a cycle
    assert order.index("flow") < order.index("model") < order.index("study") < order.index("cli")
