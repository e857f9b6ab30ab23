/** The fields that we read of what Slack sends. */

/** What Socket Mode delivers. Which fields are present depends on `type`. */
export interface Payload {
  type?: string;
  event?: SlackMessage;
  user?: { id: string };
  container?: { channel_id?: string; message_ts?: string; thread_ts?: string };
  message?: { thread_ts?: string };
  actions?: { value?: string; action_ts: string }[];
}

/** A message, as an event or in a thread. Only an event names its channel. */
export interface SlackMessage {
  type?: string;
  subtype?: string;
  channel?: string;
  user?: string;
  bot_id?: string;
  bot_profile?: { name?: string };
  username?: string;
  edited?: object;
  ts?: string;
  thread_ts?: string;
  text?: string;
  blocks?: unknown[];
  attachments?: SlackAttachment[];
  files?: SlackFile[];
  metadata?: { event_type?: string; event_payload?: { key?: string } };
}

/** What Slack calls an attachment: an app's coloured card, a link's preview or a forwarded message. */
export interface SlackAttachment {
  is_share?: boolean;
  fallback?: string;
  pretext?: string;
  author_name?: string;
  title?: string;
  title_link?: string;
  text?: string;
  fields?: { title?: string; value?: string }[];
  blocks?: unknown[];
  footer?: string;
}

export interface SlackFile {
  id?: string;
  name?: string;
  title?: string;
  size?: number;
  mode?: string;
  url_private?: string;
  url_private_download?: string;
}
