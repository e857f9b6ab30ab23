import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { extname } from 'node:path';
import type { Context } from 'hono';

const PAGE_FILE = /^adapters\/chat\/web\/page\/([a-z-]+\.(?:js|css|svg))$/;
const MODEL_FILE = /^src\/model\/(text|format)\.js$/;

const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

/** Serves the page. Its paths mirror the build's folders, so that compiled imports work without a bundler. */
export async function assets(c: Context): Promise<Response> {
  const path = c.req.path.split('/').slice(2).join('/') || 'index.html';
  const file = locate(path);
  const content = file && (await readFile(file, 'utf8').catch(() => undefined));
  if (content === undefined) return c.notFound();
  return c.body(content, 200, { 'Content-Type': `${TYPES[extname(path)]}; charset=utf-8` });
}

function locate(path: string): URL | string | undefined {
  if (path === 'index.html') return new URL('page/index.html', import.meta.url);
  if (MODEL_FILE.test(path)) return new URL(`../../../${path}`, import.meta.url);
  const name = PAGE_FILE.exec(path)?.[1];
  if (name === 'marked.js') return createRequire(import.meta.url).resolve('marked');
  return name === undefined ? undefined : new URL(`page/${name}`, import.meta.url);
}
