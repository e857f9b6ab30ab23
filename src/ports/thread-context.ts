import type { Note } from '../model/note.ts';
import type { Source } from '../model/task.ts';
import type { Thread } from '../model/thread.ts';
import type { JobFile } from './harness.ts';

/** A request's files, and the messages that came before it in its thread. */
export interface ThreadContext {
  /** Oldest first. */
  messages: { author: string; at: number; text: string; files: JobFile[] }[];
  /** Whether older messages were left out for lack of room. */
  isCut: boolean;
  files: JobFile[];
  notes: Note[];
}

export interface ThreadContextReader {
  /** What cannot be read becomes a note. It never rejects. */
  read(thread: Thread, source: Source): Promise<ThreadContext>;
}
