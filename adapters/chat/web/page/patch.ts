import type { Child, Tree } from './tree.ts';

const drawn = new WeakMap<Node, Child>();

/**
 * Makes an element's children match, touching only what differs. Focus, selection and scroll positions belong to
 * nodes, so they last as long as the nodes do.
 */
export function patch(parent: Element, children: readonly Child[]): void {
  const existing = [...parent.childNodes];
  const slots = slotsOf(existing.map((node) => drawn.get(node) ?? ''));
  const unclaimed = new Map(existing.map((node, index) => [slots[index], node]));

  const nodes = slotsOf(children).map((slot, index) => {
    const child = children[index] ?? '';
    const node = unclaimed.get(slot) ?? (typeof child === 'string' ? new Text() : document.createElement(child.tag));
    unclaimed.delete(slot);
    update(node, child);
    return node;
  });

  // Leftovers go first, so that the nodes which stay need not move: a move would cost them the focus.
  for (const node of unclaimed.values()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** Gives each child a slot name from its tag, its key and its rank among its like. It reuses the node of that name. */
function slotsOf(children: readonly Child[]): string[] {
  const counts = new Map<string, number>();
  return children.map((child) => {
    const kind = typeof child === 'string' ? '' : `${child.tag} ${child.attributes.key ?? child.attributes.class}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return `${kind} ${counts.get(kind)}`;
  });
}

function update(node: Node, child: Child): void {
  const before = drawn.get(node);
  if (before === child) return;
  drawn.set(node, child);
  if (typeof child === 'string') updateText(node as Text, child);
  else updateElement(node as Element, child, before as Tree | undefined);
}

/** Leaves the common start alone, so that a selection survives in an answer that is still growing. */
function updateText(node: Text, text: string): void {
  const old = node.data;
  let same = 0;
  while (same < old.length && old[same] === text[same]) same += 1;
  node.replaceData(same, old.length - same, text.slice(same));
}

function updateElement(element: Element, tree: Tree, before: Tree | undefined): void {
  for (const name of Object.keys({ ...before?.attributes, ...tree.attributes })) {
    const value = tree.attributes[name];
    if (name === 'key' || value === before?.attributes[name]) continue;
    if (value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
  patch(element, tree.children);
}
