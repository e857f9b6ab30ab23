export const SANDBOX: Record<string, string> = {};
