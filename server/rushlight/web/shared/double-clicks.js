// The second half of a double click or tap must not press whatever the first half put under the pointer.

const SAME_GESTURE_MILLISECONDS = 600;
const SAME_PLACE_PIXELS = 16;

export function ignoreStrayClicks() {
  let last = null;
  function check(event) {
    if (!event.isTrusted || !event.detail) return; // A key or a program pressed it.
    const control = event.target.closest("button, a, label");
    const isSoon = last && (event.detail > 1 || event.timeStamp - last.at < SAME_GESTURE_MILLISECONDS);
    const isNear = isSoon && Math.hypot(event.clientX - last.x, event.clientY - last.y) < SAME_PLACE_PIXELS;
    if (isNear && control && last.control && control !== last.control && !control.control) {
      event.preventDefault();
      event.stopPropagation();
    } else last = { control, at: event.timeStamp, x: event.clientX, y: event.clientY };
  }
  document.addEventListener("click", check, { capture: true });
}
