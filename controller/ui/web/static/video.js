// One video panel: its frames, how fresh they are, and clicks on them.

import { make, write } from "./dom.js";
import { openVideo } from "./robot.js";

const STALE_MS = 500, RETRY_MS = 1000, SILENCE_MS = 5000, MIND_EVERY_MS = 100;

/** A message is one part of the MJPEG stream: headers, a blank line and the JPEG. */
async function decode(message) {
  const [head] = new TextDecoder("latin1").decode(message.slice(0, 512)).split("\r\n\r\n");
  const headers = Object.fromEntries(head.split("\r\n").map((line) => line.split(": ")));
  return {
    stamp: headers["X-Stamp"],
    toRaw: headers["X-To-Raw"].split(" ").map(Number),
    bitmap: await createImageBitmap(new Blob([message.slice(head.length + 4)], { type: "image/jpeg" })),
  };
}

export class Video {
  #figure; #canvas; #socket = null; #shown = null; #outlines = {};
  #triedMs = -Infinity; #askedMs = 0; #arrivalsMs = [];

  /** `onPick` gets the raw pixel that was clicked, and the stamp of the frame that was on screen. */
  constructor(figure, onPick) {
    this.#figure = figure;
    this.#canvas = figure.querySelector("canvas");
    // The frame under a finger changes between its landing and the click, and the first is the one that was aimed at.
    let aimed = null;
    this.#canvas.addEventListener("pointerdown", (event) => (aimed = this.#pick(event)));
    this.#canvas.addEventListener("click", (event) => {
      if (!aimed) return;
      this.#ring(event);
      onPick(...aimed);
    });
    setInterval(() => this.#mind(), MIND_EVERY_MS);
    document.addEventListener("visibilitychange", () => this.#mind());
    this.#mind();
  }

  /** For each label, polygons in raw pixels; or null. They are drawn with the frames that follow. */
  outline(outlines) {
    this.#outlines = outlines ?? {};
    this.#figure.querySelector(".key").hidden = !outlines;
  }

  #connect() {
    const socket = (this.#socket = openVideo(this.#figure.id));
    this.#triedMs = this.#askedMs = performance.now();
    socket.onclose = () => this.#disconnect();
    socket.onmessage = async ({ data }) => {
      // The frame was the newest at some time after it was asked for, so a holdup on its way counts towards its age.
      const freshMs = this.#askedMs;
      this.#askedMs = performance.now();
      socket.send("next");
      const frame = await decode(data);
      if (!(this.#shown?.freshMs > freshMs)) this.#show({ ...frame, freshMs });
      frame.bitmap.close();
    };
  }

  #disconnect() {
    if (!this.#socket) return;
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.#socket = null;
  }

  #show({ bitmap, ...frame }) {
    const canvas = this.#canvas, { width, height } = bitmap;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.getContext("2d").drawImage(bitmap, 0, 0);
    this.#drawOutlines(frame.toRaw);
    this.#shown = frame;
    this.#arrivalsMs.push(performance.now());
  }

  #drawOutlines([a, c, e, b, d, f]) {
    const pen = this.#canvas.getContext("2d");
    const fromRaw = new DOMMatrix().translate(0.5, 0.5).multiply(new DOMMatrix([a, b, c, d, e, f]).inverse());
    for (const [label, polygons] of Object.entries(this.#outlines)) {
      const path = new Path2D(), colour = getComputedStyle(this.#figure).getPropertyValue(`--${label}`);
      for (const polygon of polygons) path.addPath(new Path2D(`M${polygon.join("L")}Z`), fromRaw);
      Object.assign(pen, { fillStyle: `${colour}40`, strokeStyle: colour, lineWidth: this.#canvas.width / 240 });
      pen.fill(path, "evenodd");
      pen.stroke(path);
    }
  }

  #mind() {
    const nowMs = performance.now(), ageMs = nowMs - (this.#shown?.freshMs ?? -Infinity);
    // A link that has died says nothing, and a hidden page should cost the robot nothing.
    if (document.hidden || nowMs - this.#askedMs > SILENCE_MS) this.#disconnect();
    if (!this.#socket && !document.hidden && nowMs - this.#triedMs > RETRY_MS) this.#connect();
    this.#arrivalsMs = this.#arrivalsMs.filter((ms) => ms > nowMs - 1000);
    this.#figure.classList.toggle("stale", ageMs > STALE_MS);
    write(this.#figure.querySelector(".rate"), `${this.#arrivalsMs.length} fps`);
    if (this.#shown && ageMs > STALE_MS) {
      write(this.#figure.querySelector(".warning"), `Stale: ${(ageMs / 1000).toFixed(1)} s old`);
    }
  }

  #pick({ clientX, clientY }) {
    if (!this.#shown) return null;
    const { width, height } = this.#canvas, box = this.#canvas.getBoundingClientRect();
    // The picture is centred in its box, with bars if it does not fill it. Pixel (0, 0) is the middle of the first.
    const zoom = Math.min(box.width / width, box.height / height);
    const x = (clientX - box.left - box.width / 2) / zoom + (width - 1) / 2;
    const y = (clientY - box.top - box.height / 2) / zoom + (height - 1) / 2;
    if (x < -0.5 || y < -0.5 || x > width - 0.5 || y > height - 0.5) return null;
    const { toRaw, stamp } = this.#shown;
    const [across, down, depth] = [0, 3, 6].map((row) => toRaw[row] * x + toRaw[row + 1] * y + toRaw[row + 2]);
    return [across / depth, down / depth, stamp];
  }

  #ring({ offsetX, offsetY }) {
    const ring = make("span", { className: "ring", onanimationend: () => ring.remove() });
    Object.assign(ring.style, { left: `${offsetX}px`, top: `${offsetY}px` });
    this.#figure.append(ring);
  }
}
