import type { Information, Source } from '../model/brief.ts';
import type { Note } from '../model/note.ts';
import type { Thread } from '../model/thread.ts';
import type { JobFile } from './harness.ts';

/** A request's files, and the messages that came before it in its thread. */
export interface ThreadContext {
  /** Oldest first. */
  messages: { author: string; at: number; text: string; files: JobFile[] }[];
  /** Whether older messages were left out for lack of room. */
  isCut: boolean;
  files: JobFile[];
  /** What was forwarded with the request, and the names of the parts that could not be read. */
  information: Information[];
  notes: Note[];
}

export interface ThreadContextReader {
  /** What cannot be read becomes a note. It never rejects. */
  read(thread: Thread, source: Source): Promise<ThreadContext>;
}
