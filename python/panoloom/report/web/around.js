// Looking around in a 360°. The world's x points right, y down and z ahead.

// For each projection: the angle below the horizon at a height on its surface, and back in GLSL.
const SURFACES = {
  spherical: { dip: (y) => y, height: "atan(slope)" },
  cylindrical: { dip: Math.atan, height: "slope" },
  mercator: { dip: (y) => Math.atan(Math.sinh(y)), height: "asinh(slope)" },
};

const VERTICES = `#version 300 es
out vec2 spot;
void main() {
  spot = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4. - 1.;
  gl_Position = vec4(spot.x, -spot.y, 0, 1);
}`;

const fragments = (height) => `#version 300 es
precision highp float;
uniform sampler2D picture;
uniform vec2 field, turn, rows;
in vec2 spot;
out vec4 colour;
void main() {
  vec2 at = spot * field;
  float y = at.y * cos(turn.y) + sin(turn.y), z = cos(turn.y) - at.y * sin(turn.y);
  float slope = y / length(vec2(at.x, z));
  vec2 place = vec2((atan(at.x, z) + turn.x) / radians(360.) + .5, (${height} - rows.x) / rows.y);
  colour = abs(place.y - .5) > .5001 ? vec4(0, 0, 0, 1) : texture(picture, place);
}`;

// Browsers allow only a few WebGL contexts, so all viewers of the page share one.
class Projector {
  static #shared;

  // Null where there is no WebGL.
  static get shared() {
    if (Projector.#shared === undefined) {
      const gl = document.createElement("canvas").getContext("webgl2", { antialias: false });
      Projector.#shared = gl && new Projector(gl);
    }
    return Projector.#shared;
  }

  constructor(gl) {
    this.gl = gl;
    // A phone takes the context away from a page in the background; the next draw makes another.
    gl.canvas.addEventListener("webglcontextlost", () => (Projector.#shared = undefined));
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
  }

  #load(image, surface) {
    const { gl } = this;
    gl.deleteProgram(this.program);
    this.program = gl.createProgram();
    const sources = [[gl.VERTEX_SHADER, VERTICES], [gl.FRAGMENT_SHADER, fragments(surface.height)]];
    for (const [kind, source] of sources) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
      gl.deleteShader(shader);
    }
    gl.linkProgram(this.program);
    gl.useProgram(this.program);

    const fitted = document.createElement("canvas");
    const most = gl.getParameter(gl.MAX_TEXTURE_SIZE);
    fitted.width = Math.min(image.naturalWidth, most);
    fitted.height = Math.min(image.naturalHeight, most);
    fitted.getContext("2d").drawImage(image, 0, 0, fitted.width, fitted.height);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, fitted);
    this.image = image;
  }

  draw(image, surface, uniforms, { width, height }) {
    const { gl } = this;
    if (image !== this.image) this.#load(image, surface);
    if (gl.canvas.width !== width || gl.canvas.height !== height) {
      Object.assign(gl.canvas, { width, height });
    }
    gl.viewport(0, 0, width, height);
    for (const [name, pair] of Object.entries(uniforms)) {
      gl.uniform2fv(gl.getUniformLocation(this.program, name), pair);
    }
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    return gl.canvas;
  }
}

class AroundView {
  laps = [0];

  constructor(image, geometry, stage) {
    Object.assign(this, { image, geometry, stage });
    this.surface = SURFACES[geometry.ring.projection];
    [this.top, this.bottom] = [this.#angles(0, 0)[1], this.#angles(0, geometry.height)[1]];
    this.reset();
  }

  // The focal length, in pixels of the stage, at which the picture just fills it.
  get fit() {
    const { width, height } = this.stage;
    const half = Math.min((this.bottom - this.top) / 2, 0.7);
    return Math.max(height / 2 / Math.tan(half), width / 2.4);
  }

  get focal() {
    return this.fit * this.zoom;
  }

  reset() {
    [this.yaw, this.dip, this.zoom] = [0, 0, 1];
  }

  pan(dx, dy) {
    this.yaw -= dx / this.focal;
    this.dip -= dy / this.focal;
    this.confine();
  }

  zoomBy(factor, dx, dy) {
    const before = this.focal;
    const closest = (CLOSEST * this.geometry.ring.scale) / this.fit;
    this.zoom = clamp(this.zoom * factor, 0.6, Math.max(closest, 2));
    const moved = 1 - this.focal / before;
    this.pan(dx * moved, dy * moved);
  }

  goTo(x, y) {
    [this.yaw, this.dip] = this.#angles(x, y);
    this.zoom = Math.max(this.geometry.ring.scale / this.fit, 2);
    this.confine();
  }

  // The view stops at the picture's edge, or else straight up and down.
  confine() {
    const seen = Math.atan(this.stage.height / 2 / this.focal);
    const half = Math.min(seen, (this.bottom - this.top) / 2);
    const limit = (edge, inward) => (Math.abs(edge) > 1.55 ? edge : edge + inward * half);
    this.dip = clamp(this.dip, limit(this.top, 1), limit(this.bottom, -1));
  }

  // Null for what is far to the side, or behind.
  project(x, y) {
    const [yaw, dip] = this.#angles(x, y);
    const [across, down] = [Math.sin(yaw - this.yaw) * Math.cos(dip), Math.sin(dip)];
    const level = Math.cos(yaw - this.yaw) * Math.cos(dip);
    const depth = level * Math.cos(this.dip) + down * Math.sin(this.dip);
    if (depth < 0.1) return null;
    const below = down * Math.cos(this.dip) - level * Math.sin(this.dip);
    const { stage, focal } = this;
    return [stage.width / 2 + (focal * across) / depth, stage.height / 2 + (focal * below) / depth];
  }

  draw(context) {
    const { stage, geometry: { ring, height } } = this;
    const uniforms = {
      field: [stage.width / 2 / this.focal, stage.height / 2 / this.focal],
      turn: [this.yaw % (2 * Math.PI), this.dip],
      rows: [ring.top / ring.scale, height / ring.scale],
    };
    const drawn = Projector.shared?.draw(this.image, this.surface, uniforms, context.canvas);
    if (drawn) context.drawImage(drawn, 0, 0, stage.width, stage.height);
  }

  #angles(x, y) {
    const { ring, width } = this.geometry;
    return [(x - width / 2) / ring.scale, this.surface.dip((y + ring.top) / ring.scale)];
  }
}
