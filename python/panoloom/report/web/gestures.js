// Mouse, fingers and keys, turned into a viewer's pan(dx, dy), zoomBy(factor, dx, dy) and reset().

const ZOOM_STEP = 1.5;
const KEY_STEP = 60;

function listenToGestures(canvas, viewer) {
  const fromMiddle = (event) => {
    const box = canvas.getBoundingClientRect();
    return [event.clientX - box.left - box.width / 2, event.clientY - box.top - box.height / 2];
  };

  const pointers = new Map();
  const grip = () => {
    const [a, b = a] = pointers.values();
    const span = Math.hypot(a[0] - b[0], a[1] - b[1]);
    return { x: (a[0] + b[0]) / 2, y: (a[1] + b[1]) / 2, span };
  };
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, fromMiddle(event));
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const before = grip();
    pointers.set(event.pointerId, fromMiddle(event));
    const now = grip();
    if (before.span && now.span) viewer.zoomBy(now.span / before.span, before.x, before.y);
    viewer.pan(now.x - before.x, now.y - before.y);
  });
  for (const end of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(end, (event) => pointers.delete(event.pointerId));
  }
  canvas.addEventListener("dblclick", (event) => viewer.zoomBy(2, ...fromMiddle(event)));

  // The wheel scrolls the page until the picture is clicked. A pinch on a touchpad comes with Ctrl.
  const onWheel = (event) => {
    if (!event.ctrlKey && document.activeElement !== canvas) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 4 : 1);
    viewer.zoomBy(Math.exp(-clamp(pixels, -150, 150) / 400), ...fromMiddle(event));
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });

  const keys = {
    ArrowLeft: () => viewer.pan(KEY_STEP, 0),
    ArrowRight: () => viewer.pan(-KEY_STEP, 0),
    ArrowUp: () => viewer.pan(0, KEY_STEP),
    ArrowDown: () => viewer.pan(0, -KEY_STEP),
    "+": () => viewer.zoomBy(ZOOM_STEP),
    "=": () => viewer.zoomBy(ZOOM_STEP),
    "-": () => viewer.zoomBy(1 / ZOOM_STEP),
    0: () => viewer.reset(),
  };
  canvas.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
}
