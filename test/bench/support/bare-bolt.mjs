// The baseline: a Bolt app that answers each mention, and does nothing else.
import { App } from '@slack/bolt';

const [slackApiUrl, token, appToken] = process.argv.slice(2);
const app = new App({ token, appToken, socketMode: true, clientOptions: { slackApiUrl }, logLevel: 'error' });
app.event('app_mention', ({ event, say }) => say({ text: 'Hello.', thread_ts: event.ts }));
await app.start();
