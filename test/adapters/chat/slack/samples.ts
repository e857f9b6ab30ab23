import type { Sent, Slack } from '../../../support/slack/index.ts';
import type { Sample } from '../driver.ts';

/** Fields of a message event. The shapes follow `@slack/types` and the response types of `@slack/web-api`. */
type Wire = { text?: string } & Record<string, unknown>;

const richText = (...elements: object[]) => ({
  type: 'rich_text',
  elements: [{ type: 'rich_text_section', elements }],
});
const words = (text: string) => ({ type: 'text', text });
const plain = (text: string) => ({ type: 'plain_text', text });
const mrkdwn = (text: string) => ({ type: 'mrkdwn', text });
const file = (name: string, more = {}) => ({ id: `F${name}`, name, title: name, mode: 'hosted', ...more });

const option = (text: string) => ({ text: plain(text), value: '1' });
const TABLE = {
  type: 'table',
  rows: [
    [{ type: 'raw_text', text: 'route' }, richText(words('p95 | ms'))],
    [
      { type: 'raw_text', text: '' },
      { type: 'raw_number', value: 840, text: '840' },
    ],
  ],
};
const TABLE_TEXT = '| route | p95 \\| ms |\n|  | 840 |';

export const SAMPLES: Sample<Wire>[] = [
  {
    name: 'rich text, which repeats the text',
    wire: { text: 'fix *it*', blocks: [richText(words('fix it'))] },
    text: 'fix *it*',
  },
  {
    name: 'rich text with no text beside it',
    wire: {
      blocks: [
        richText(
          { type: 'usergroup', usergroup_id: 'S1' },
          { type: 'emoji', name: 'fire' },
          { type: 'color', value: '#ff0000' },
          { type: 'date', timestamp: 1, format: '{date}', fallback: ' today ' },
          { type: 'attachment_mention', text: 'PR 7', url: 'https://example.com/7' },
        ),
      ],
    },
    text: '@S1:fire:#ff0000 today PR 7 (https://example.com/7)',
  },
  { name: 'a /me message', wire: { subtype: 'me_message', text: 'wants tests' }, text: 'wants tests' },
  { name: 'a reply that is also sent to the channel', wire: { subtype: 'thread_broadcast', text: 'go' }, text: 'go' },
  {
    name: 'pasted cells',
    wire: { text: 'why so slow', attachments: [{ id: 1, fallback: '[no preview available]', blocks: [TABLE] }] },
    text: `why so slow\n${TABLE_TEXT}`,
  },
  {
    name: 'a forward, with a table, a file and an alert inside',
    wire: {
      text: 'fix this',
      attachments: [
        {
          is_share: true,
          is_msg_unfurl: true,
          from_url: 'https://standin.slack.com/archives/C1/p1',
          author_name: 'Bob',
          text: 'a &lt; b --write',
          message_blocks: [
            { channel: 'C1', ts: '1.0', message: { blocks: [richText(words('a < b --write')), TABLE] } },
          ],
          files: [file('trace.log')],
          attachments: [{ title: 'TypeError', fields: [{ title: 'env', value: 'prod' }] }],
        },
      ],
    },
    text: 'fix this',
    quoted: `Bob\na < b --write\n${TABLE_TEXT}\n> TypeError\n> env: prod`,
    files: ['trace.log'],
  },
  { name: 'a forward alone', wire: { attachments: [{ is_share: true, text: 'cancel' }] }, quoted: 'cancel' },
  {
    name: "a web page's preview, and an app's",
    wire: {
      text: '<https://example.com/a>',
      attachments: [
        { from_url: 'https://example.com/a', title: 'Example', image_url: 'https://example.com/a.png' },
        { is_app_unfurl: true, blocks: [{ type: 'section', text: mrkdwn('SHOP-7 Cart is empty') }] },
      ],
    },
    text: 'https://example.com/a',
    quoted: 'SHOP-7 Cart is empty',
  },
  {
    name: 'blocks that hold other blocks',
    wire: {
      blocks: [
        {
          type: 'container',
          title: plain('Outage'),
          child_blocks: [{ type: 'header', text: plain('API') }, { type: 'divider' }],
        },
        { type: 'carousel', elements: [{ type: 'card', title: mrkdwn('eu-1'), body: mrkdwn('down') }] },
        {
          type: 'plan',
          title: 'Steps',
          tasks: [{ type: 'task_card', title: 'Roll back', output: richText(words('done')) }],
        },
        { type: 'data_table', caption: 'Latency', rows: TABLE.rows },
        { type: 'data_visualization', title: 'Errors', chart: { type: 'pie', segments: [{ label: '500', value: 9 }] } },
        {
          type: 'actions',
          elements: [
            { type: 'static_select', placeholder: plain('Assign'), initial_option: option('Ada') },
            { type: 'checkboxes', options: ['paged', 'fixed'].map(option), initial_options: [option('paged')] },
            { type: 'button', text: plain('Logs'), url: 'https://example.com/l' },
          ],
        },
      ],
    },
    text: `Outage\nAPI\neu-1\ndown\nSteps\nRoll back\ndone\nLatency\n${TABLE_TEXT}\nErrors\n{"type":"pie","segments":[{"label":"500","value":9}]}\n[Assign: Ada]\n[paged, fixed: paged]\nLogs (https://example.com/l)`,
  },
  {
    name: 'images and a video',
    wire: {
      blocks: [
        { type: 'image', alt_text: 'stored', slack_file: { id: 'F1' } },
        { type: 'image', alt_text: 'graph', image_url: 'https://example.com/g.png' },
        { type: 'video', title: plain('Repro'), alt_text: 'repro', video_url: 'https://example.com/v' },
      ],
    },
    text: 'stored\ngraph (https://example.com/g.png)\nRepro (https://example.com/v)',
    files: ['image-1.png'],
    unread: ['linked image', 'video'],
  },
  {
    name: 'a snippet, a clip, a canvas, a list and a hidden file',
    wire: {
      subtype: 'file_share',
      files: [
        file('a.py', { mode: 'snippet' }),
        file('clip.m4a', { subtype: 'slack_audio' }),
        file('Spec', { mode: 'quip' }),
        file('Bugs', { mode: 'list' }),
        { id: 'F9', mode: 'hidden_by_limit' },
      ],
    },
    files: ['a.py', 'clip.m4a'],
    unread: ['canvas Spec', 'list Bugs', 'file hidden by the plan'],
  },
  {
    name: 'an unknown block, element and attachment',
    wire: { text: 'look', blocks: [richText({ type: 'sparkle' }), { type: 'hologram' }], attachments: [{ id: 1 }] },
    text: 'look',
    unread: ['sparkle', 'hologram', 'attachment'],
  },
  {
    name: 'an unknown subtype',
    wire: { subtype: 'huddle_thread', text: 'A huddle started' },
    unread: ['huddle_thread'],
  },
];

export function sendSample(slack: Slack, { wire }: Sample): Promise<Sent> {
  const { text = '', ...fields } = wire as Wire;
  return slack.dm(text, { raw: true, fields });
}
