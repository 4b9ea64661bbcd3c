"""Orders blocks, and finds loops, dominators and post-dominators."""

from gcn2spv import limits
from gcn2spv.errors import LimitError
from gcn2spv.ir.graph import NONE, Block, Function, Loop, Node, operands


def analyse(function: Function) -> list[list[Block]]:
    """Set `function.blocks` and `loops`, dropping what block 0 does not reach.

    Returns the cycles that have several entries. If there are any, nothing else is valid.
    """
    order = _reverse_postorder(function.by_number[0], len(function.by_number), True)
    for block in function.by_number:
        block.position = -1
        block.loop = None
    for position, block in enumerate(order):
        block.position = position
    cyclic = False
    for block in order:
        for at in range(len(block.predecessors) - 1, -1, -1):
            if block.predecessors[at].position >= block.position:
                cyclic = True
            elif block.predecessors[at].position < 0:
                del block.predecessors[at]
                for phi in block.phis:
                    del phi.args[at]
    function.blocks = order
    function.loops = []
    irreducible = _nest_loops(function) if cyclic else []
    if not irreducible:
        _find_dominators(function.blocks)
    return irreducible


def _reverse_postorder(start: Block, count: int, forward: bool) -> list[Block]:
    visited = [0] * count  # one more than the edges followed
    visited[start.number] = 1
    stack = [start]
    order: list[Block] = []
    while stack:
        block = stack[-1]
        edges = block.successors if forward else block.predecessors
        followed = visited[block.number] - 1
        if followed == len(edges):
            order.append(stack.pop())
            continue
        visited[block.number] += 1
        if not visited[edges[followed].number]:
            visited[edges[followed].number] = 1
            stack.append(edges[followed])
    order.reverse()
    return order


def _nest_loops(function: Function) -> list[list[Block]]:
    """Split the graph into strongly connected components (Kosaraju), then each without its header, and so on."""
    irreducible: list[list[Block]] = []
    owner = [0] * len(function.by_number)
    order: list[Block] = []
    work: list[tuple[list[Block], Loop | None]] = [(part, None) for part in _components(function.blocks, owner)]
    work.reverse()
    while work:
        part, parent = work.pop()
        header = part[0]
        if len(part) > 1 or header in header.successors:
            component = owner[header.number]
            if any(owner[source.number] != component for block in part[1:] for source in block.predecessors):
                irreducible.append(part)
                continue
            parent = Loop(len(order), parent)
            parent.last = parent.first + len(part) - 1
            if parent.depth > limits.LOOP_DEPTH:
                raise LimitError(f"loops nest more than {limits.LOOP_DEPTH} deep", max(header.address, 0))
            function.loops.append(parent)
            for inner in reversed(_components(part[1:], owner)):
                work.append((inner, parent))
        header.loop = parent
        order.append(header)
    for position, block in enumerate(order):
        block.position = position
    function.blocks = order
    return irreducible


def _components(region: list[Block], owner: list[int]) -> list[list[Block]]:
    """In topological order, each in the order of `region`. `owner` gets a number for each component."""
    for block in region:
        owner[block.number] = -1
    parts: dict[int, list[Block]] = {}
    for root in region:
        if owner[root.number] == -1:
            name = (root.number + 1) * (len(owner) + 1) + len(region)
            parts[name] = []
            owner[root.number] = name
            stack = [root]
            while stack:
                for source in stack.pop().predecessors:
                    if owner[source.number] == -1:
                        owner[source.number] = name
                        stack.append(source)
        parts[owner[root.number]].append(root)
    return list(parts.values())


def _find_dominators(blocks: list[Block]) -> None:
    """Cooper, Harvey and Kennedy (2001). One sweep is enough, as the graph is reducible."""
    for block in blocks:
        found: Block | None = None
        for source in reversed(block.predecessors):
            if source.position < block.position:
                found = source if found is None else _common_dominator(found, source)
        block.dominator = found
    sizes = [1] * len(blocks)
    for block in reversed(blocks):
        if block.dominator is not None:
            sizes[block.dominator.position] += sizes[block.position]
    for block in blocks:
        above = block.dominator
        block.first = 0 if above is None else above.last + 1
        block.last = block.first
        if above is not None:
            above.last += sizes[block.position]


def _common_dominator(a: Block, b: Block) -> Block:
    while a is not b:
        if a.position < b.position:
            a, b = b, a
        assert a.dominator is not None
        a = a.dominator
    return a


def merge_chains(function: Function) -> None:
    """Join each block to its successor, where that has no other way in. Needs `analyse` afterwards."""
    for block in function.blocks:
        while len(block.successors) == 1 and len(block.successors[0].predecessors) == 1:
            following = block.successors[0]
            for phi in following.phis:
                phi.forward = phi.args[0]
            for node in following.nodes:
                node.block = block.number
            block.nodes += following.nodes
            block.condition, block.address = following.condition, following.address
            block.successors, following.successors = following.successors, []
            for successor in block.successors:
                successor.predecessors[successor.predecessors.index(following)] = block


def post_dominators(function: Function) -> list[Block | None]:
    """By position: the first block that every path to the end comes through, or None where no path ends."""
    joins: list[Block | None] = [None] * len(function.blocks)
    ends = [block for block in function.blocks if not block.successors]
    if not ends:
        return joins
    order = _reverse_postorder(ends[0], len(function.by_number), False)
    rank = [-1] * len(function.blocks)
    for at, block in enumerate(order):
        rank[block.position] = at
    above = [-1] * len(order)
    above[0] = 0
    changed = True
    while changed:
        changed = False
        for at in range(1, len(order)):
            found = -1
            for successor in order[at].successors:
                other = rank[successor.position]
                if other >= 0 and above[other] >= 0:
                    while found >= 0 and found != other:
                        if found > other:
                            found = above[found]
                        else:
                            other = above[other]
                    found = other
            if found != above[at]:
                above[at] = found
                changed = len(function.loops) > 0
    for at in range(1, len(order)):
        joins[order[at].position] = order[above[at]]
    return joins


def find_escapes(function: Function) -> None:
    """Fill `Loop.escapes`. A phi reads its operand at the end of the predecessor."""
    for loop in function.loops:
        loop.escapes = []
    reached: dict[int, int] = {}  # by node: the depth of the outermost loop that lists it
    for block in function.blocks:
        for phi in block.phis:
            for at, source in enumerate(block.predecessors):
                _note_use(function, phi.args[at], source, reached)
        for node in block.nodes:
            for operand in operands(node):
                if operand.block != block.number:
                    _note_use(function, operand, block, reached)
        if block.condition is not NONE:
            _note_use(function, block.condition, block, reached)


def _note_use(function: Function, value: Node, user: Block, reached: dict[int, int]) -> None:
    loop = function.by_number[value.block].loop if value.block >= 0 else None
    while loop is not None and not loop.holds(user):
        if loop.depth < reached.get(value.number, loop.depth + 1):
            reached[value.number] = loop.depth
            loop.escapes.append(value)
        loop = loop.parent
