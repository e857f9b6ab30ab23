export const APP_ID = /^cli_[0-9a-f]{16}$/i;

export interface Credentials {
  appId: string;
  appSecret: string;
  /** `feishu`, `lark` or a URL. */
  domain: string;
}
