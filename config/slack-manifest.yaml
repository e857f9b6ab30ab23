# Paste this at https://api.slack.com/apps under "Create New App", "From a manifest". docs/slack.md has the other steps.
display_information:
  name: Threadlane
  description: Runs coding agents in git worktrees and keeps one message up to date.
features:
  bot_user:
    display_name: threadlane
    always_online: true
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
oauth_config:
  scopes:
    bot:
      - app_mentions:read # Hear a mention.
      - channels:history # Hear a plain "cancel", read a thread's earlier messages, find a post whose response was lost.
      - groups:history # The same in private channels.
      - im:history # The same in direct messages.
      - mpim:history # The same in group direct messages.
      - chat:write # Post and edit boards.
      - files:read # Give attached screenshots and files to the harness.
      - files:write # Attach diffs and long answers.
      - reactions:write # Mark a request that joins a live board.
      - users:read # Show people by name.
      - channels:read # Show channels by name.
      - groups:read # The same for private channels.
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_mention
      - message.channels
      - message.groups
      - message.im
      - message.mpim
