/** Long enough to cover a second tap, and to see that something else is under the finger. */
const SETTLE_MS = 1000;

/**
 * Makes a change to the page. A button that it brings to where another one just was takes no taps for a moment,
 * since such a tap was aimed at the other.
 */
export function steadily(change: () => void): void {
  const before = placesOfButtons();
  change();
  for (const { button, action, box } of placesOfButtons()) {
    const hasMoved = !before.some((old) => old.action === action && old.box.x === box.x && old.box.y === box.y);
    if (hasMoved && before.some((old) => old.action !== action && overlap(old.box, box))) holdOff(button);
  }
}

const timers = new WeakMap<Element, ReturnType<typeof setTimeout>>();

function holdOff(button: HTMLElement): void {
  clearTimeout(timers.get(button));
  button.ariaDisabled = 'true';
  timers.set(
    button,
    setTimeout(() => button.removeAttribute('aria-disabled'), SETTLE_MS),
  );
}

function placesOfButtons(): { button: HTMLElement; action?: string; box: DOMRect }[] {
  return [...document.querySelectorAll<HTMLElement>('button[data-action]')]
    .map((button) => ({ button, action: button.dataset.action, box: button.getBoundingClientRect() }))
    .filter(({ box }) => box.bottom > 0 && box.top < innerHeight);
}

function overlap(a: DOMRect, b: DOMRect): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}
