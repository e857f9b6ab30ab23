import type { ConversationsRepliesResponse } from '@slack/web-api';

type Reply = NonNullable<ConversationsRepliesResponse['messages']>[number];

/** A message, from an event or from a thread's history. The SDK's type lacks the fields that are added here. */
export type SlackMessage = Omit<Reply, 'metadata' | 'attachments'> & {
  attachments?: SlackAttachment[];
  subtype?: string;
  username?: string;
  hidden?: boolean;
  /** Only an event names its channel. */
  channel?: string;
  metadata?: { event_type?: string; event_payload?: { key?: string } };
};

/** An app's coloured card, a link preview or a forwarded message. It is not a file. */
export type SlackAttachment = NonNullable<Reply['attachments']>[number] & {
  is_share?: boolean;
  /** Those of a forwarded message. */
  attachments?: SlackAttachment[];
};
export type SlackFile = NonNullable<Reply['files']>[number];
