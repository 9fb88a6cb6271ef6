"""Binary trees over a sentence's tokens.

The leaves are nodes 0 to n − 1. Each later node joins two earlier ones, and the last is the root.
"""

import numpy as np

LEFT, RIGHT, HEIGHT = range(3)


def _groups(parse: str, leaves: int) -> list[str] | None:
    """The brackets and leaves of a parse, unless they are unbalanced or of another sentence."""
    parts, depth = [part for part in parse.split(" ") if part], 0
    for part in parts:
        if (depth := depth + (part == "(") - (part == ")")) < 0:
            return None
    return None if depth or len(parts) - 2 * parts.count("(") != leaves else parts


def is_parsed(parse: str, leaves: int) -> bool:
    return _groups(parse, leaves) is not None


def joins(parse: str, leaves: int) -> np.ndarray:
    """For each inner node its children and height, [leaves − 1, 3].

    A sentence without a parse, or a bracket of more than two, is split in halves.
    """
    found: list[tuple[int, int, int]] = []
    heights = [0] * leaves

    def join(nodes: list[int]) -> int:
        if len(nodes) == 1:
            return nodes[0]
        middle = (len(nodes) + 1) // 2
        left, right = join(nodes[:middle]), join(nodes[middle:])
        heights.append(1 + max(heights[left], heights[right]))
        found.append((left, right, heights[-1]))
        return len(heights) - 1

    opened: list[list[int]] = [[]]
    numbers = iter(range(leaves))
    for part in _groups(parse, leaves) or [""] * leaves:
        if part == "(":
            opened.append([])
        elif part != ")":
            opened[-1].append(next(numbers))
        elif nodes := opened.pop():
            opened[-1].append(join(nodes))
    join(opened[0])
    return np.array(found, dtype=np.int16).reshape(-1, 3)
