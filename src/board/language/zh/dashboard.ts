export const DASHBOARD: Record<string, string> = {};
