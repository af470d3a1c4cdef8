/** Long work in short slices, so that typing is never held up. */

const SLICE = 12; // milliseconds

/**
 * A function that runs a generator to its end, and abandons the one that it was given before.
 * The first slice runs at once, so a small question is answered before the page is next drawn.
 */
export function runner() {
  const channel = new MessageChannel(); // a timer would wait 4 ms between slices
  let work = null;
  let isWaiting = false;

  function slice() {
    const deadline = performance.now() + SLICE;
    while (work && performance.now() < deadline) if (work.next().done) work = null;
    if (work && !isWaiting) {
      isWaiting = true;
      channel.port2.postMessage(null);
    }
  }

  channel.port1.onmessage = () => {
    isWaiting = false;
    slice();
  };
  return (generator) => {
    work = generator;
    slice();
  };
}
