export const DELIVERY: Record<string, string> = {};
