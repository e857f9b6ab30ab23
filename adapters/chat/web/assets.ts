import { readFile } from 'node:fs/promises';
import type { Context } from 'hono';
import { getMimeType } from 'hono/utils/mime';
import type { Language } from '../../../src/model/text.ts';

const PAGE_FILE = /^[a-z-]+\.(html|js|css|svg)$/;

/** Serves the page, whose folder lies beside this code in the source and in the build alike. */
export async function assets(c: Context, language: Language): Promise<Response> {
  const name = c.req.path.split('/').slice(2).join('/') || 'index.html';
  if (!PAGE_FILE.test(name)) return c.notFound();
  const content = await readFile(new URL(`page/${name}`, import.meta.url), 'utf8').catch(() => undefined);
  if (content === undefined) return c.notFound();
  const shown = name === 'index.html' ? content.replace('<html lang="en">', `<html lang="${language}">`) : content;
  return c.body(shown, 200, { 'Content-Type': getMimeType(name) ?? 'text/plain' });
}
