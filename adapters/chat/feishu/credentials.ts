export const APP_ID = /^cli_[0-9a-f]{16}$/i;

export interface Credentials {
  appId: string;
  appSecret: string;
  /** `feishu`, `lark` or a URL. */
  domain: string;
}

export const FREE_CALLS_PER_MONTH = 10_000;

/** The `feishu` section of the config. */
export interface Section extends Credentials {
  callsPerMonth?: number | 'unlimited';
}
