import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { APP_ID, APP_SECRET, type Tenant } from './tenant.ts';

export const REGISTRATION_PATH = '/oauth/v1/app/registration';

/** The device flow (RFC 8628) in which a scan creates an app. */
export interface Registration {
  handle(request: IncomingMessage, response: ServerResponse): Promise<void>;
  /** A person opens the address in a QR code. If they agree, the app has just the scopes that it asked for. */
  scan(url: string, answer: 'agree' | 'refuse'): { events: string[]; callbacks: string[] };
}

export function createRegistration({ scopes }: Tenant, origin: string): Registration {
  let outcome: object = { error: 'authorization_pending' };
  return {
    async handle(request, response) {
      const begins = new URLSearchParams(await text(request)).get('action') === 'begin';
      const offer = {
        device_code: 'device',
        verification_uri_complete: `${origin}/page/launcher?user_code=AB12`,
        interval: 0.1,
      };
      const body = begins ? offer : outcome;
      response.writeHead('error' in body ? 400 : 200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    },

    scan(url, answer) {
      const packed = Buffer.from(new URL(url).searchParams.get('addons') ?? '', 'base64url');
      const addons = JSON.parse(String(gunzipSync(packed)));
      if (answer === 'refuse') outcome = { error: 'access_denied', error_description: 'The user denied the request' };
      else {
        scopes.clear();
        for (const scope of addons.scopes.tenant) scopes.add(scope);
        outcome = {
          client_id: APP_ID,
          client_secret: APP_SECRET,
          user_info: { open_id: 'UALICE', tenant_brand: 'feishu' },
        };
      }
      return { events: addons.events.items.tenant, callbacks: addons.callbacks.items };
    },
  };
}
