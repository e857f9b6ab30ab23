/** An element as plain data. Drawing is pure and yields these; only `patch.ts` turns them into DOM. */
export interface Tree {
  tag: string;
  attributes: Attributes;
  children: Child[];
}

/** A string is always text, never markup. */
export type Child = Tree | string;

/** `key` ties a tree to one element from one drawing to the next. Attributes that are undefined are left out. */
export type Attributes = Record<string, string | undefined>;

/** Lists are spread and absent items dropped, so that callers can write `condition && child`. */
type Content = Child | false | undefined | readonly Child[];

export function h(tag: string, attributes: Attributes, ...content: Content[]): Tree {
  const children = content.flat().filter((child): child is Child => Boolean(child));
  return { tag, attributes, children };
}

export function textOf(child: Child): string {
  return typeof child === 'string' ? child : child.children.map(textOf).join('');
}

/** Draws each record once. Since `patch` skips a tree that it has seen, an edit costs only what it changed. */
export function memoized<T extends object, Drawn>(draw: (record: T) => Drawn): (record: T) => Drawn {
  const trees = new WeakMap<T, Drawn>();
  return (record) => {
    const tree = trees.get(record) ?? draw(record);
    trees.set(record, tree);
    return tree;
  };
}
