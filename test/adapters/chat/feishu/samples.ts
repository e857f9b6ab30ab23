import type { Feishu, Sent } from '../../../support/feishu/index.ts';
import type { Forwarded } from '../../../support/feishu/tenant.ts';
import type { Sample } from '../driver.ts';

/** A `msg_type` and its content. The shapes follow the SDK's converters, which list every kind that it knows. */
type Wire = [type: string, content: object];

const words = (text: string) => ({ tag: 'text', text, style: [] });
const MEETING = { summary: 'Review', start_time: '1700000000000', end_time: '1700003600000' };
const MEETING_TEXT = 'Meeting: Review\nFrom: 2023-11-14T22:13:20.000Z\nUntil: 2023-11-14T23:13:20.000Z';

const FORWARDED: Forwarded[] = [
  { user: 'UBOB', type: 'text', content: { text: 'the cart is empty\ncancel' } },
  { user: 'UBOB', type: 'file', content: { file_key: 'file_1', file_name: 'trace.log' } },
  {
    user: 'UCAROL',
    type: 'merge_forward',
    content: {},
    forwarded: [{ user: 'UDAN', type: 'text', content: { text: 'since Monday' } }],
  },
];

export const SAMPLES: Sample<Wire>[] = [
  { name: 'text', wire: ['text', { text: 'fix it' }], text: 'fix it' },
  {
    name: 'rich text with every kind of node',
    wire: [
      'post',
      {
        title: 'Bug',
        content: [
          [
            { tag: 'at', user_id: 'ou_bob', user_name: 'Bob' },
            { tag: 'emotion', emoji_type: 'SOB' },
          ],
          [
            { tag: 'a', text: 'spec', href: 'https://example.com/s' },
            { tag: 'img', image_key: 'img_1' },
          ],
          [{ tag: 'hr' }, { tag: 'media', file_key: 'file_1', image_key: 'img_cover' }, { tag: 'hologram' }],
          [{ tag: 'code_block', language: 'GO', text: 'go vet' }],
        ],
      },
    ],
    text: 'Bug\n@Bob:SOB:\n[spec](https://example.com/s)\n---\n```go\ngo vet\n```',
    files: ['image-1.png', 'file-2'],
    unread: ['hologram'],
  },
  {
    name: 'a caption with a file and a folder',
    wire: [
      'post',
      {
        content: [[words('why does it crash')]],
        content_v2: [[words('why does it crash')]],
        files: [
          { file_key: 'file_1', file_name: 'crash.log', is_folder: false },
          { file_key: 'file_2', file_name: 'dumps', is_folder: true },
        ],
      },
    ],
    text: 'why does it crash',
    files: ['crash.log'],
    unread: ['folder dumps'],
  },
  {
    name: 'content_v2 alone',
    wire: ['post', { content_v2: [[{ tag: 'md', text: '**fix** <at user_id="ou_bob">Bob</at> ![shot](img_v3_1)' }]] }],
    text: '**fix** @ou_bob',
    files: ['image-1.png'],
  },
  { name: 'an image', wire: ['image', { image_key: 'img_1' }], files: ['image-1.png'] },
  { name: 'a file', wire: ['file', { file_key: 'file_1', file_name: 'a.log' }], files: ['a.log'] },
  { name: 'a voice message', wire: ['audio', { file_key: 'file_1', duration: 2000 }], files: ['file-1'] },
  {
    name: 'a video',
    wire: ['media', { file_key: 'file_1', image_key: 'img_1', file_name: 'a.mp4' }],
    files: ['a.mp4'],
  },
  {
    name: 'a card with a table and an image',
    wire: [
      'interactive',
      {
        schema: '2.0',
        header: { title: { tag: 'plain_text', content: 'Outage' } },
        body: {
          elements: [
            {
              tag: 'table',
              columns: [{ name: 'r', display_name: 'route' }, { name: 'ms' }],
              rows: [{ r: '/cart', ms: 840 }],
            },
            { tag: 'img', img_key: 'img_1' },
            {
              tag: 'button',
              text: { tag: 'plain_text', content: 'Logs' },
              behaviors: [{ type: 'open_url', default_url: 'https://example.com/l' }],
            },
          ],
        },
      },
    ],
    quoted: 'Outage\n| route | ms |\n| /cart | 840 |\nLogs\nhttps://example.com/l',
    unread: ['image in a card'],
  },
  {
    name: 'a card from a template',
    wire: ['interactive', { type: 'template', data: { template_id: 'A1' } }],
    unread: ['card'],
  },
  {
    name: 'a forward, with a file and another forward inside',
    wire: ['merge_forward', FORWARDED],
    quoted: 'UBOB:\n> the cart is empty\n> cancel\nUBOB:\nUCAROL:\n> UDAN:\n> > since Monday',
    unread: ['forwarded file trace.log'],
  },
  {
    name: 'a location',
    wire: ['location', { name: 'Depot', latitude: '31.2', longitude: '121.5' }],
    quoted: 'Location: Depot (31.2, 121.5)',
  },
  {
    name: 'a task',
    wire: [
      'todo',
      { task_id: '1', summary: { title: '', content: [[words('Fix the cart')]] }, due_time: '1700000000000' },
    ],
    quoted: 'Task: Fix the cart\nDue: 2023-11-14T22:13:20.000Z',
  },
  {
    name: 'a poll',
    wire: ['vote', { topic: 'Which?', options: ['pnpm', 'npm'] }],
    quoted: 'Poll: Which?\n- pnpm\n- npm',
  },
  { name: 'an invitation', wire: ['calendar', MEETING], quoted: MEETING_TEXT },
  { name: 'a changed event', wire: ['general_calendar', MEETING], quoted: MEETING_TEXT },
  { name: 'a shared event', wire: ['share_calendar_event', MEETING], quoted: MEETING_TEXT },
  { name: 'a call', wire: ['video_chat', { topic: 'Stand-up' }], quoted: 'Meeting: Stand-up' },
  { name: 'a folder', wire: ['folder', { file_key: 'file_1', file_name: 'dumps' }], unread: ['folder dumps'] },
  { name: 'a sticker', wire: ['sticker', { file_key: 'file_1' }], unread: ['sticker'] },
  { name: 'a group card', wire: ['share_chat', { chat_id: 'oc_1' }], unread: ['group card'] },
  { name: 'a contact card', wire: ['share_user', { user_id: 'ou_1' }], unread: ['contact card'] },
  { name: 'a red packet', wire: ['hongbao', { text: '[红包]' }], unread: ['red packet'] },
  { name: 'an unknown kind', wire: ['hologram', { text: 'cancel' }], unread: ['hologram'] },
  { name: 'a malformed post', wire: ['post', { content: 7 }], unread: ['post'] },
];

export function sendSample(feishu: Feishu, { wire }: Sample): Promise<Sent> {
  const [type, content] = wire as Wire;
  const where = { channel: 'DUALICE' };
  return type === 'merge_forward' ? feishu.forward(content as Forwarded[], where) : feishu.send(type, content, where);
}
