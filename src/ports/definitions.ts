import type { z } from 'zod';
import type { Language } from '../model/text.ts';
import type { Chat } from './chat.ts';
import type { Collections } from './collections.ts';
import type { Harness, HarnessSetup } from './harness.ts';
import type { Log } from './log.ts';

/** Every command loads every definition, `--help` included. So a definition loads no package until it is called. */
export interface Registry {
  platforms: readonly PlatformDefinition[];
  harnesses: readonly HarnessDefinition[];
}

/** All that the core knows of a chat platform. `Section` is the platform's section of the config. */
export interface PlatformDefinition<Section = unknown> {
  /** The key of its section, and the `platform` of its `Chat`. */
  name: string;
  /** `word` is the config's own schema for text that is not empty. */
  schema(tools: { z: typeof z; word: z.ZodType<string> }): z.ZodType<Section>;
  /** The values to mask in all output and to keep from child processes. */
  secrets(section: Section): string[];
  title(section: Section): string;
  /** The values that `init --chat` takes for it, with their labels. */
  choices: Record<string, string>;
  /** What `init` asks for and keeps in `.env`. `key` is the credential's key in the section. */
  credentials: { key: string; variable: string; label: string; pattern: RegExp }[];
  load(section: Section, services: PlatformServices): Promise<Chat>;
  loadSetup(): Promise<PlatformSetup<Section>>;
}

export interface PlatformServices {
  language: Language;
  collections: Collections;
  log: Log;
}

/** What `init` and `doctor` ask of a platform. */
export interface PlatformSetup<Section> {
  guide(options: { choice: string; apiUrl?: string; packageRoot: string }): SetupGuide;
  /**
   * Signs in without opening a socket, which would take events away from a running bot. If that fails, it rejects with
   * what happened in one sentence and what to do in the next. `uncheckedScopes` means that the scopes could not be listed.
   */
  check(section: Section): Promise<SignIn>;
  /** How to grant missing scopes. */
  scopeRemedy: string;
  /** Creates the app once a person has scanned, and confirmed, the address that `show` is given. */
  register?(options: { choice: string; apiUrl?: string; show(url: string): void }): Promise<NewApp>;
}

export interface SignIn {
  botName?: string;
  missingScopes?: string[];
  uncheckedScopes?: string[];
  /** The scopes that the app lacks and can do without, each with what it would bring. */
  couldGain?: [scope: string, purpose: string][];
}

/** An app's credentials and its other settings, each by its key in the section. */
export interface NewApp {
  values: Record<string, string>;
  settings: Record<string, string>;
}

/** How to create the platform's app: the `steps` to follow at `link`, and any that need the bot to be connected. */
export interface SetupGuide {
  link: string;
  steps: string[];
  onceConnected?: string;
  /** The section's keys other than the credentials. */
  settings: Record<string, string>;
}

/** All that the core knows of one `type` of harness. */
export interface HarnessDefinition {
  type: string;
  /** A type that stands for one program is built in: it is looked for on PATH without an entry in the config. */
  program?: {
    title: string;
    command: string;
    npmPackage: string;
    /** Where its own installer puts it, under the home folder. `doctor` looks there if it is not on PATH. */
    installFolder?: string;
  };
  needs?: HarnessNeeds;
  /** Whether `all` includes it, unless its entry says otherwise. The default is yes. */
  fanOut?: boolean;
  load(setup: HarnessSetup): Promise<Harness>;
}

/**
 * What a harness needs of the operator's machine in order to work in a lane as it does in their terminal. The launch, the
 * service and `doctor` all go by this. In the name of a variable, `*` matches any text.
 */
export interface HarnessNeeds {
  /** Its own settings files. A relative path is in the workspace's checkout. */
  settingsFiles?(env: Surroundings['env']): readonly string[];
  /** The variables that choose its provider, account and model. It gets these besides the common ones. */
  variables(surroundings: Surroundings): readonly string[];
  /** Other variables that it may read. `doctor` names those that are set and do not reach it. */
  related: readonly string[];
  /** The files and folders with its instructions and settings, in any folder. A lane gets those that git ignores. */
  files: readonly string[];
  /** What it would go by at a terminal in this workspace, and cannot in a task. `doctor` warns of each. Lanes are under `dataDir`. */
  caveats?(
    workspace: { path: string; env: Surroundings['env'] },
    bot: { dataDir: string; dotenv: string },
  ): Promise<{ detail: string; remedy: string }[]>;
}

/** How the operator has set a harness up. */
export interface Surroundings {
  /** The host's environment, with the config's `env` over it. */
  env: Readonly<Record<string, string | undefined>>;
  /** The text of its settings files, and its arguments and model in the config. */
  settings: string;
}
