export const SCHEDULES: Record<string, string> = {};
