// Ways to order asynchronous work.

export function sleep(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    setTimeout(() => (signal?.aborted ? reject(signal.reason) : resolve()), milliseconds);
  });
}

/** A queue: each task starts when the one before has ended, so no quick key press is lost. */
export function queue() {
  let last = Promise.resolve();
  return async (task) => {
    const result = last.then(task);
    last = result.catch(() => {});
    return await result;
  };
}

/** Wraps a task so that it never overlaps itself. Calls made meanwhile become one more run. */
export function oneAtATime(task) {
  let running = false;
  let wanted = false;
  return async function run() {
    wanted = running;
    if (running) return;
    running = true;
    try {
      await task();
    } finally {
      running = false;
      if (wanted) run();
    }
  };
}
