"""Putting the parts of a page where a browser shows them: declarative shadow roots, and streamed blocks."""

import re

from turbohtml import Comment, Document, Element, Node

from sitefacts.html.visibility import Visibility

# Each move can deepen the tree by the depth of its place. This bounds the sum, for each kind of move.
MAX_DEPTH_ADDED = 10_000

_SHADOW_ROOT = "[shadowrootmode=open i], [shadowrootmode=closed i]"
_PLACEHOLDER_ID = re.compile(r"[BP]:[0-9a-f]+\Z")
# React's calls: $RC and $RR complete a boundary with a block, and $RS puts a block in a placeholder.
_MOVE = re.compile(r"""\$R([CRS])\(["']([^"']{1,80})["'], ?["']([^"']{1,80})["']""")


def compose(document: Document) -> None:
    """Change a tree, parsed with its shadow roots left as templates, into the one that a reader sees."""
    templates = document.select("template")
    if any(_PLACEHOLDER_ID.search(template.attr("id") or "") for template in templates):
        _move_streamed_blocks(document)
    depth_left = MAX_DEPTH_ADDED
    for template in reversed(templates):  # inner ones first, so that each fills its own slots
        if template.matches(_SHADOW_ROOT) and isinstance(host := template.parent, Element):
            depth_left -= sum(_depth(slot) - _depth(template) for slot in template.select("slot"))
            if depth_left >= 0 and host.tag != "head":
                _show_shadow_root(host, template)


def _depth(node: Node) -> int:
    return len(list(node.ancestors))


def _show_shadow_root(host: Element, template: Element) -> None:
    """The root takes the place of its host's children, which show only through its slots."""
    _apply_own_styles(template)
    template.extract()
    by_slot: dict[str, list[Node]] = {}
    for child in list(host):
        name = child.attr("slot") if isinstance(child, Element) else None
        by_slot.setdefault(name or "", []).append(child.extract())
    host.extend([node for content in template for node in content])
    for slot in host.select("slot"):
        if assigned := by_slot.pop(slot.attr("name") or "", None):
            slot.clear()
            slot.extend(assigned)
        slot.unwrap()
    if by_slot:  # they may still carry markup
        unseen = Element("span", {"hidden": ""})
        host.append(unseen)
        unseen.extend([node for nodes in by_slot.values() for node in nodes])


def _apply_own_styles(template: Element) -> None:
    """A shadow root's style sheets hold only within it, so they become attributes of its elements."""
    if not (sheets := template.select("style")):
        return
    visibility = Visibility(template)
    for element in template.select("[class], [id]"):
        if visibility.hides(element):
            element.attrs["hidden"] = ""
        elif visibility.strikes(element):
            element.attrs["style"] = f"{element.attr('style') or ''};text-decoration:line-through"
    for sheet in sheets:
        sheet.extract()


def _move_streamed_blocks(document: Document) -> None:
    by_id = {element.attr("id"): element for element in document.select('[id*=":"]')}
    calls = (call for script in document.select("script") for call in _MOVE.findall(script.text))
    depth_left = MAX_DEPTH_ADDED
    for kind, first, second in calls:
        place_id, block_id = (second, first) if kind == "S" else (first, second)
        place, block = by_id.pop(place_id, None), by_id.pop(block_id, None)
        if place is None or block is None or place.parent is None or block in place.ancestors:
            continue
        if (depth_left := depth_left - _depth(place)) < 0:
            return
        for node in _fallback(place) if kind != "S" else ():
            node.extract()
        for node in list(block):
            place.insert_before(node)
        place.extract()
        block.extract()


def _fallback(place: Element) -> list[Node]:
    """What shows until a block arrives: all up to the comment that closes its boundary."""
    nodes: list[Node] = []
    depth = 0
    for node in place.next_siblings:
        if isinstance(node, Comment):
            depth += node.data.startswith("$") - (node.data == "/$")
            if depth < 0:
                return nodes
        nodes.append(node)
    return []
