// Ways to order asynchronous work.

export function sleep(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const end = () => {
      signal?.removeEventListener("abort", end);
      if (signal?.aborted) reject(signal.reason);
      else resolve();
    };
    signal?.addEventListener("abort", end);
    setTimeout(end, milliseconds);
  });
}

/** Work that was given up is no error. */
function unlessAborted(error) {
  if (error.name !== "AbortError") throw error;
}

/**
 * A queue: each task starts when the one before has ended, so no quick key press is lost.
 * A task gets a signal for its requests. `cancel()` drops all tasks, and says if there were any.
 */
export function queue() {
  const empty = () => ({ last: Promise.resolve(), waiting: 0, all: new AbortController() });
  let current = empty();
  async function add(task) {
    const [own, { signal }] = [current, current.all];
    const result = own.last.then(() => signal.aborted || task(signal)).finally(() => own.waiting--);
    [own.last, own.waiting] = [result.catch(() => {}), own.waiting + 1];
    return await result.catch(unlessAborted);
  }
  function cancel() {
    const { all, waiting } = current;
    current = empty(); // a dropped task may be slow to end, and must neither count nor delay
    all.abort();
    return waiting > 0;
  }
  return Object.assign(add, { cancel });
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
