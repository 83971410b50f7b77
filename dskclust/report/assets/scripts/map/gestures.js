// Dragging, pinching, pointing and tapping on the map, with a mouse, a pen or fingers.

import { panBy, zoomBy } from "./camera.js";

const LEAST_DRAG = 6;
const DOUBLE_CLICK_MS = 300;

// `onHover` gets a pixel, or null when there is none. `onTap` gets a pixel and how far off it may be.
export function watchGestures(canvas, { onHover, onTap }) {
  const pressed = new Map();
  let [dragged, reach] = [0, 0];
  const pixelOf = ({ clientX, clientY }) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };
  const between = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    if (!pressed.size) [dragged, reach] = [0, event.pointerType === "touch" ? 24 : 12];
    pressed.set(event.pointerId, pixelOf(event));
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const [from, to] = [pressed.get(event.pointerId), pixelOf(event)];
    if (!from) return onHover(to);
    const other = [...pressed.values()].find((pixel) => pixel !== from);
    pressed.set(event.pointerId, to);
    dragged += between(from, to);
    if (dragged < LEAST_DRAG) return;
    onHover(null);
    if (other) zoomBy(between(to, other) / (between(from, other) || 1), other);
    else panBy(to[0] - from[0], to[1] - from[1]);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(type, (event) => pressed.delete(event.pointerId));
  }
  canvas.addEventListener("pointerleave", () => onHover(null));
  // A click waits to see whether it is the first half of a double click, which only zooms.
  let waiting = null;
  canvas.addEventListener("click", (event) => {
    clearTimeout(waiting);
    if (dragged < LEAST_DRAG && event.detail < 2)
      waiting = setTimeout(onTap, DOUBLE_CLICK_MS, pixelOf(event), reach);
  });
  canvas.addEventListener("dblclick", (event) => zoomBy(2, pixelOf(event)));
  // A pinch on a touchpad arrives as a wheel event with the control key. A plain wheel scrolls the page.
  const onWheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), pixelOf(event));
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}
