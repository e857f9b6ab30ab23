export const INTEGRATION: Record<string, string> = {};
