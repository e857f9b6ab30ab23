import { OPERATOR } from '../../model/operator.ts';
import { say } from '../../model/text.ts';
import type { Thread } from '../../model/thread.ts';
import type { View } from '../../model/view.ts';
import { isLocal } from '../../settings/access.ts';

/** The operator is "you" only at the terminal and the dashboard. In a chat, that would read as whoever is looking. */
export function withOperatorNamed(view: View, { platform }: Thread): View {
  if (isLocal(platform)) return view;
  return JSON.parse(JSON.stringify(view), (_key, inner: { person?: unknown } | null) =>
    inner?.person === OPERATOR.person ? say`the operator` : inner,
  );
}
