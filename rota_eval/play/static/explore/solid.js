// A solid to turn by hand. It is only for looking at: nothing that is played or scored is drawn here.
// A few thousand triangles need no graphics card, so a small depth buffer does the work on any machine.
import { el } from "../common/dom.js";

const SIZE = 640;
const COLOUR = [120, 205, 192];
const LIGHT = [-0.42, -0.56, 0.71];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_RADIANS = Math.PI / 18;

// Matrices are 9 numbers, by rows, in the camera's frame: x right, y down, z toward the viewer.
const multiply = (a, b) =>
  a.map((_, i) => [0, 1, 2].reduce((sum, k) => sum + a[i - (i % 3) + k] * b[3 * k + (i % 3)], 0));

/** The rotation that moves the near side by these angles, to the right and down. */
function swing(right, down) {
  const [c, s, C, S] = [Math.cos(right), Math.sin(right), Math.cos(down), Math.sin(down)];
  return multiply([1, 0, 0, 0, C, S, 0, -S, C], [c, 0, s, 0, 1, 0, -s, 0, c]);
}

function project(vertices, pose, scale) {
  return Float32Array.from(vertices, (_, i) => {
    const [first, row] = [i - (i % 3), 3 * (i % 3)];
    return (
      SIZE / 2 +
      scale *
        (pose[row] * vertices[first] +
          pose[row + 1] * vertices[first + 1] +
          pose[row + 2] * vertices[first + 2])
    );
  });
}

function drawTriangle(corners, pixels, depth) {
  const [[ax, ay, az], [bx, by, bz], [cx, cy, cz]] = corners;
  const [nx, ny, nz] = [
    (by - ay) * (cz - az) - (bz - az) * (cy - ay),
    (bz - az) * (cx - ax) - (bx - ax) * (cz - az),
    (bx - ax) * (cy - ay) - (by - ay) * (cx - ax),
  ];
  if (nz <= 0) return;
  const light = 0.58 + (0.5 * (nx * LIGHT[0] + ny * LIGHT[1] + nz * LIGHT[2])) / Math.hypot(nx, ny, nz);
  const [red, green, blue] = COLOUR.map((channel) => channel * light);
  const nearest = Math.max(az, bz, cz);
  for (let y = Math.ceil(Math.min(ay, by, cy)); y < Math.max(ay, by, cy); y++) {
    let [left, right] = [SIZE, 0];
    for (let side = 0; side < 3; side++) {
      const from = corners[side];
      const to = corners[(side + 1) % 3];
      if (from[1] <= y === to[1] <= y) continue;
      const x = from[0] + ((y - from[1]) * (to[0] - from[0])) / (to[1] - from[1]);
      left = Math.min(left, x);
      right = Math.max(right, x);
    }
    for (let x = Math.ceil(left); x < right; x++) {
      const z = Math.min(az - (nx * (x - ax) + ny * (y - ay)) / nz, nearest);
      const cell = y * SIZE + x;
      if (z <= depth[cell]) continue;
      depth[cell] = z;
      pixels[4 * cell] = red;
      pixels[4 * cell + 1] = green;
      pixels[4 * cell + 2] = blue;
      pixels[4 * cell + 3] = 255;
    }
  }
}

export function makeSolid({ vertices, faces }) {
  const label = "The solid. The arrow keys turn it.";
  const canvas = el("canvas", {
    width: SIZE,
    height: SIZE,
    tabindex: 0,
    role: "application",
    "aria-label": label,
  });
  const image = new ImageData(SIZE, SIZE);
  const depth = new Float32Array(SIZE * SIZE);
  let radius = 0;
  for (let i = 0; i < vertices.length; i += 3)
    radius = Math.max(radius, Math.hypot(...vertices.slice(i, i + 3)));
  let [pose, due, grip] = [null, false, null];

  function draw() {
    due = false;
    const points = project(vertices, pose, (0.44 * SIZE) / radius);
    image.data.fill(0);
    depth.fill(-Infinity);
    for (let i = 0; i < faces.length; i += 3) {
      drawTriangle(
        faces.slice(i, i + 3).map((vertex) => points.subarray(3 * vertex, 3 * vertex + 3)),
        image.data,
        depth,
      );
    }
    canvas.getContext("2d").putImageData(image, 0, 0);
  }

  /** With no pose, a three-quarter view. */
  function setPose(next = swing(-0.45, 0.3)) {
    pose = next;
    if (!due) requestAnimationFrame(draw);
    due = true;
  }

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    grip = event;
  };
  canvas.onpointermove = (event) => {
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    const radiansAPixel = Math.PI / canvas.clientWidth;
    setPose(
      multiply(
        swing((event.clientX - grip.clientX) * radiansAPixel, (event.clientY - grip.clientY) * radiansAPixel),
        pose,
      ),
    );
    grip = event;
  };
  canvas.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    setPose(multiply(swing(...ARROWS[event.key].map((sign) => sign * KEY_RADIANS)), pose));
  };
  return { element: canvas, setPose };
}
