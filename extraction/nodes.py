from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborNode


def ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    while node and (node := node.parent) and node.is_element_node:
        yield node


def outermost(nodes: Sequence[LexborNode]) -> list[LexborNode]:
    """Return each node once, leaving out those that are inside another of them."""
    among = {node.mem_id: node for node in nodes}
    return [node for node in among.values() if not any(above.mem_id in among for above in ancestors(node))]
