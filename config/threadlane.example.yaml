# yaml-language-server: $schema=./threadlane.schema.json
# `threadlane init` writes a config for you. Or copy this file to threadlane.yaml, point the line above at the schema,
# and change what you need. Every section may be left out.
# The keys are described in docs/configuration.md.

# Records, worktrees and transcripts.
dataDir: ~/.local/share/threadlane

# ${NAME} comes from the environment, or from a .env file in this file's folder.
slack:
  botToken: ${SLACK_BOT_TOKEN}
  appToken: ${SLACK_APP_TOKEN}

# The dashboard. Without a chat platform it is on anyway.
web:
  port: 4770

# Slack member ids. An agent runs with your account's rights, so list only people you would give a shell.
access:
  users: [U012ABCDEF]
  admins: [U098ZYXWVU]

# The only folders that a request can name. The first is the default.
workspaces:
  shop-api:
    path: ~/code/shop-api
    channels: [C012SHOP] # Requests in these channels go here.
    # copy: [.env] # Ignored files that a worktree needs. Agents can read them.
    # env: { TZ: UTC } # For setup, verify and the agent.
    # setup: npm ci # Prepares a worktree.
    verify: npm test # Runs in the worktree after the agent has finished.
    # fixAttempts: 2 # How often a failed check goes back to the agent by itself.
    # deliver: [apply, pr] # A button for each: apply (to your files), branch or pr.
  handbook:
    path: ~/code/handbook
    base: origin/main # Start from this ref, not from the files on disk.
    trusted: false # With true, the modes in its .threadlane/modes are read.

harnesses:
  # Claude Code is found on PATH without an entry. This one only adjusts it.
  claude:
    model: balanced
    maxConcurrent: 2
  # Any program that takes a prompt on standard input.
  codemod:
    type: command
    command: [node, /opt/codemod.js]
    fanOut: false # With true, "all" includes it.

defaults:
  harness: claude
  mode: general
  maxBudgetUsd: 5 # For each task. Only an admin can ask for more.
  # fallback: [codex] # Who goes on with a task when its agent is out of quota.
# Names to use wherever a model is asked for: one model, or one for each harness.
modelAliases:
  economy: haiku
  balanced: sonnet
  max:
    claude: opus

# Requests that a time or an app's message starts. Each runs as the person named.
# schedules:
#   nightly: { cron: "0 3 * * 1-5", timezone: Europe/Berlin, channel: C01SHOP, as: U024BE7LH, request: "fix the flakiest test" }
# triggers:
#   alerts: { channel: C02ALERTS, app: A0SENTRY01, match: shop-api, as: U024BE7LH, request: "plan a fix for this" }

# The operating system confines every command of a task, so that they need no approvals.
# sandbox: true

# A task that a stop or a crash interrupted goes on at the next start.
# resumeAfterRestart: true

# With true, admins may run an agent with its permission checks off.
allowDangerous: false

# Work that takes longer ends with a reply that mentions whoever asked.
notifyAfter: 30s

limits:
  concurrent: 4
  tasksPerTurn: 12
  queueTimeout: 60m
  dailyBudgetUsd: 50
