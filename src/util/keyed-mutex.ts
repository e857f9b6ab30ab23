/** Lets work say what it is, and hear which labelled work it waits for. */
export interface Ticket<Label> {
  label?: Label;
  /** Gets the first label ahead whenever that changes, and `undefined` once there is none. */
  onWait?(behind: Label | undefined): void;
}

interface Place<Label> extends Ticket<Label> {
  behind?: Label;
}

/** Runs work in order for each key, and side by side for different keys. */
export class KeyedMutex<Label = never> {
  readonly #lines = new Map<string, { places: Set<Place<Label>>; last: Promise<unknown> }>();

  run<T>(key: string, work: () => Promise<T>, ticket?: Ticket<Label>): Promise<T> {
    const { places, last } = this.#lines.get(key) ?? { places: new Set(), last: Promise.resolve() };
    const place = { ...ticket };
    const leave = (): void => {
      places.delete(place);
      if (places.size === 0) this.#lines.delete(key);
      else if (place.label) tellWaiting(places);
    };
    const result = last.then(work);
    this.#lines.set(key, { places: places.add(place), last: result.then(leave, leave) });
    if (place.onWait) tellWaiting(places);
    return result;
  }

  async idle(): Promise<void> {
    while (this.#lines.size > 0) await Promise.all([...this.#lines.values()].map(({ last }) => last));
  }
}

function tellWaiting<Label>(places: Iterable<Place<Label>>): void {
  let ahead: Label | undefined;
  for (const place of places) {
    if (place.behind !== ahead) place.onWait?.(ahead);
    place.behind = ahead;
    ahead ??= place.label;
  }
}
