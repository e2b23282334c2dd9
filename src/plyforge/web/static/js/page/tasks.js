// Ways to order asynchronous work.

export function sleep(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    setTimeout(() => (signal?.aborted ? reject(signal.reason) : resolve()), milliseconds);
  });
}

/** Work that was given up is no error. */
function unlessAborted(error) {
  if (error.name !== "AbortError") throw error;
}

/** A queue: each task starts when the one before has ended, so no quick key press is lost. */
export function queue() {
  let last = Promise.resolve();
  return async (task) => {
    const result = last.then(task);
    last = result.catch(() => {});
    return await result.catch(unlessAborted);
  };
}

/**
 * Wraps a task so that it never overlaps itself. Calls made meanwhile become one more run.
 * The task gets a signal for its requests, which the wrapper's `cancel()` aborts.
 */
export function oneAtATime(task) {
  let running = null;
  let wanted = false;
  async function run() {
    wanted = Boolean(running);
    if (running) return;
    running = new AbortController();
    try {
      await task(running.signal).catch(unlessAborted);
    } finally {
      running = null;
      if (wanted) run();
    }
  }
  return Object.assign(run, { cancel: () => running?.abort() });
}
