import type { Actor } from './request.ts';

/** Whoever is at the terminal or the dashboard. No chat platform gives a person such an id. */
export const OPERATOR: Actor = { person: 'you', admin: true };
