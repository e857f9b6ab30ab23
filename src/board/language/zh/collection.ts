export const COLLECTION: Record<string, string> = {};
