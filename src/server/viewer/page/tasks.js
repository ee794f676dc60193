// Running and waiting.

const BEATS = 10;

/**
 * Wraps a task so that calls during a run lead to one more run after it: never two at once, and the last never lost.
 * @type {(task: () => Promise<void>) => () => Promise<void>}
 */
export function oneAtATime(task) {
  let [running, again] = [false, false];
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}

/**
 * Calls back once the page has been idle for so long. A spell in which the page itself was stalled counts for little,
 * so that the server is not blamed for it. Returns a function that cancels.
 * @type {(milliseconds: number, callback: () => void) => () => void}
 */
export function afterIdle(milliseconds, callback) {
  let beats = 0;
  const timer = setInterval(() => ++beats === BEATS && callback(), milliseconds / BEATS);
  return () => clearInterval(timer);
}

/** @type {(target: EventTarget, milliseconds: number) => Promise<void>} Waits for a "change" event, at most so long. */
export function changeOf(target, milliseconds) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      target.removeEventListener("change", wake);
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    target.addEventListener("change", wake);
  });
}
