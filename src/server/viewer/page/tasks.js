// Running and waiting.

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
