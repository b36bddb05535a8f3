// One panorama's viewer. Without this script, the page shows plain pictures.

class Viewer {
  // In CSS pixels. The views read it.
  stage = { width: 1, height: 1 };
  #frame = 0;
  #inSight = false;
  #mark = null;

  constructor(root) {
    this.root = root;
    this.canvas = root.querySelector("canvas");
    this.buttons = Object.fromEntries([...root.querySelectorAll("button")].map((b) => [b.name, b]));
    const geometry = JSON.parse(root.querySelector("script").text);
    const parts = [root.querySelector("img"), geometry, this.stage];
    this.flat = new FlatView(...parts);
    if (geometry.ring && Projector.shared) {
      this.around = new AroundView(...parts);
      this.buttons.around.hidden = false;
      this.#toggle("around");
    }
    this.buttons.full.hidden = !document.fullscreenEnabled;
    this.canvas.hidden = root.querySelector(".tools").hidden = false;
    this.#listen();
  }

  get view() {
    return this.#isOn("around") ? this.around : this.flat;
  }

  pan(dx, dy) {
    this.view.pan(dx, dy);
    this.#redraw();
  }

  zoomBy(factor, dx = 0, dy = 0) {
    this.view.zoomBy(factor, dx, dy);
    this.#redraw();
  }

  reset() {
    this.#mark = null;
    this.view.reset();
    this.#redraw();
  }

  #listen() {
    const actions = {
      in: () => this.zoomBy(ZOOM_STEP),
      out: () => this.zoomBy(1 / ZOOM_STEP),
      reset: () => this.reset(),
      full: () =>
        document.fullscreenElement ? document.exitFullscreen() : this.root.requestFullscreen(),
    };
    for (const [name, button] of Object.entries(this.buttons)) {
      button.addEventListener("click", actions[name] ?? (() => this.#toggle(name)));
    }
    for (const crop of this.root.closest("section").querySelectorAll("[data-place]")) {
      crop.addEventListener("click", () => this.#find(crop.dataset.place.split(" ").map(Number)));
    }
    listenToGestures(this.canvas, this);
    new ResizeObserver(() => this.#redraw()).observe(this.canvas);
    // A page can have hundreds of viewers, so only those near the screen hold pixels.
    const onSight = (entries) => {
      this.#inSight = entries.at(-1).isIntersecting;
      this.#redraw();
    };
    new IntersectionObserver(onSight, { rootMargin: "100%" }).observe(this.canvas);
  }

  #isOn(name) {
    return this.buttons[name].getAttribute("aria-pressed") === "true";
  }

  #toggle(name) {
    this.buttons[name].setAttribute("aria-pressed", !this.#isOn(name));
    this.root.classList.toggle("around", this.#isOn("around"));
    this.#redraw();
  }

  #find(place) {
    this.#measure();
    this.#mark = place;
    this.view.goTo(...place);
    this.root.scrollIntoView({ block: "center" });
    this.canvas.focus({ preventScroll: true });
    this.#redraw();
  }

  #measure() {
    Object.assign(this.stage, { width: this.canvas.clientWidth, height: this.canvas.clientHeight });
  }

  #redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
    });
  }

  #draw() {
    const { canvas, stage, view } = this;
    this.#measure();
    const density = this.#inSight ? Math.min(devicePixelRatio, 2) : 0;
    // Setting the size also clears the canvas and its state.
    canvas.width = Math.round(stage.width * density);
    canvas.height = Math.round(stage.height * density);
    if (!canvas.width || !canvas.height) return;
    canvas.classList.toggle("zoomed", view.zoom > 1 || Boolean(document.fullscreenElement));
    const context = canvas.getContext("2d");
    context.scale(density, density);
    view.confine();
    view.draw(context);
    if (this.#isOn("seams")) drawSeams(context, view);
    if (this.#isOn("outlines")) drawOutlines(context, view);
    if (this.#mark) drawMark(context, view, this.#mark);
  }
}

addEventListener("load", () => {
  for (const root of document.querySelectorAll(".viewer")) new Viewer(root);
});
