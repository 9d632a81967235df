// How long the rest will take, from how fast files have been finishing. Pure.

const WINDOW_SECONDS = 120;
const LEAST_SECONDS = 3;
const LEAST_FILES = 3;

/** Gives `secondsLeft(now, done, left)`, which is null until there is enough to go by. */
export function createPace() {
  let samples = [];
  return (now, done, left) => {
    if (!left || done < samples.at(-1)?.done) samples = [];
    if (!left) return null;
    if (!(now - samples.at(-1)?.now < 0.5)) samples.push({ now, done });
    // Large files finish rarely, so the window stretches until it holds a few.
    while (now - samples[1]?.now > WINDOW_SECONDS && done - samples[1].done >= LEAST_FILES) samples.shift();
    const [seconds, files] = [now - samples[0].now, done - samples[0].done];
    return seconds < LEAST_SECONDS || files < LEAST_FILES ? null : (left * seconds) / files;
  };
}
