export interface Finding {
  /** Such as `git` or `workspace shop`. */
  check: string;
  /** Only a fault makes `doctor` exit with 1. A note reports that something optional is absent. */
  state: 'ok' | 'note' | 'warning' | 'fault';
  detail: string;
  remedy?: string;
}

export function ok(check: string, detail: string): Finding {
  return { check, state: 'ok', detail };
}

export function warning(check: string, detail: string, remedy: string): Finding {
  return { check, state: 'warning', detail, remedy };
}

export function fault(check: string, detail: string, remedy: string): Finding {
  return { check, state: 'fault', detail, remedy };
}

const MARKS: Record<Finding['state'], string> = { ok: '✓', note: '·', warning: '!', fault: '✗' };

export function formatReport(findings: readonly Finding[]): string {
  const width = Math.max(...findings.map(({ check }) => check.length));
  const rows = findings.flatMap(({ check, state, detail, remedy }) => [
    `${MARKS[state]} ${check.padEnd(width)}  ${detail}`,
    ...(remedy ? [`  ${' '.repeat(width)}  → ${remedy}`] : []),
  ]);
  const counts = (['fault', 'warning'] as const).map((name) => {
    const { length } = findings.filter(({ state }) => state === name);
    return `${length || 'no'} ${name}${length === 1 ? '' : 's'}`;
  });
  return [...rows, '', `Found ${counts.join(' and ')}.`].join('\n');
}
