import type { AppAddons } from '@larksuiteoapi/node-sdk';
import type { NewApp, PlatformSetup } from '../../../src/ports/definitions.ts';
import { inOwnWords } from '../shared/refusals.ts';
import { networkError } from './errors.ts';
import { originOf, routeTo, sdk } from './sdk.ts';
import { TIMEOUT_MS } from './transport.ts';

type Options = Parameters<NonNullable<PlatformSetup<unknown>['register']>>[0];

/** Creates an app with these scopes and events, through Feishu's device flow. The person's tenant decides the domain. */
export async function register({ choice, apiUrl, show }: Options, addons: AppAddons): Promise<NewApp> {
  // SDK internal: `registerApp` takes no HTTP layer and no origin, but sends everything through the default instance.
  const { request } = sdk.defaultHttpInstance.interceptors;
  const routing = request.use((config) => {
    const url = apiUrl ? originOf(apiUrl) + new URL(String(config.url)).pathname : String(config.url);
    return { ...config, ...routeTo(url), url, timeout: TIMEOUT_MS.usual };
  });
  try {
    const { client_id, client_secret, user_info } = await sdk.registerApp({
      domain: new URL(originOf(choice)).host.replace(/^open/, 'accounts'),
      source: 'threadlane',
      // An existing app may belong to another bot, and the two would then share its events.
      createOnly: true,
      appPreset: { name: 'Threadlane' },
      addons,
      onQRCodeReady: ({ url }) => show(url),
    });
    const domain = apiUrl ?? user_info?.tenant_brand ?? choice;
    return { values: { appId: client_id, appSecret: client_secret }, settings: { domain } };
  } catch (error) {
    throw explain(error);
  } finally {
    request.eject(routing);
  }
}

/** The SDK rejects with a plain object if Feishu refuses, and with a `TypeError` if it offers no address to scan. */
function explain(error: unknown): Error {
  if (error instanceof TypeError) return new Error('Feishu offered no code to scan');
  const { code, description } = error as { code?: string; description?: string };
  return description ? new Error(`The scan ended with ${code}${inOwnWords(description)}`) : networkError(error);
}
