import type { MiddlewareHandler } from 'hono';
import type { Token } from './token.ts';

/** Checking the host name stops DNS rebinding. Any port is accepted, since an SSH tunnel may change it. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/i;

const MAX_BODY_BYTES = 1024 * 1024;

const HEADERS = {
  'Content-Security-Policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    // With no policy allowed, the browser itself refuses innerHTML and similar sinks.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; '),
  // The stricter no-referrer would make some browsers send `Origin: null` with the page's own requests.
  'Referrer-Policy': 'same-origin',
  'Cache-Control': 'no-store',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
};

/**
 * Admits only the page itself. The token is the first segment of every path, and never a cookie: a browser shares
 * cookies between ports, so it would hand this one to any development server that a harness starts.
 */
export function guard(token: Token): MiddlewareHandler {
  return async (c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);

    const host = c.req.header('host') ?? '';
    if (!LOOPBACK_HOST.test(host)) return c.text('Threadlane answers only as 127.0.0.1 or localhost.', 403);

    const origin = c.req.header('origin');
    const reads = c.req.method === 'GET' || c.req.method === 'HEAD';
    if (origin === undefined ? !reads : origin !== `http://${host}`) {
      return c.text('Threadlane takes requests only from its own page.', 403);
    }

    if (!token.accepts(c.req.path.split('/')[1] ?? '')) {
      return c.text('Open the whole link that Threadlane printed when it started.', 401);
    }

    // Node reads no more than the stated length, and a browser always states it.
    if (c.req.header('transfer-encoding')) return c.text('A body must state its length.', 411);
    if (Number(c.req.header('content-length')) > MAX_BODY_BYTES) return c.text('That is too long to send.', 413);
    return next();
  };
}
