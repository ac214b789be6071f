// Joins the page's parts, and keeps them up to date.

import { find, make, write } from "./dom.js";
import { Parameters } from "./parameters.js";
import { Plot } from "./plot.js";
import { command, fetchState, sleep } from "./robot.js";
import { showLoss, showStatus } from "./status.js";
import { Video } from "./video.js";

const POLL_MS = 200, RETRY_MS = 1000, LEARNT_EVERY_MS = 2000, REPLY_MS = 3000, ERROR_MS = 8000;

const parameters = new Parameters(find("#parameters"));
const motion = new Plot(find("#motion"), { x: "--blue", y: "--orange", z: "--green" }, { least: 5, signed: true, digits: 1 });
const shake = new Plot(find("#shake"), { base: "--orange", camera: "--blue" }, { least: 0.1, signed: false, digits: 2 });
const pick = (x, y, stamp) => order(`${find("#click").value} pixel ${x.toFixed(1)} ${y.toFixed(1)} ${stamp}`);
const [raw] = ["#raw", "#steady"].map((figure) => new Video(find(figure), pick));
let replyTimer;

async function order(line) {
  const reply = find("#reply");
  const [text, failed] = await command(line).then(
    (answer) => [answer, false],
    (error) => [`${line.split(" ")[0]}: ${error.message}`, true],
  );
  Object.assign(reply, { textContent: text, className: failed ? "error" : "", hidden: false });
  clearTimeout(replyTimer);
  replyTimer = setTimeout(() => (reply.hidden = true), failed ? ERROR_MS : REPLY_MS);
}

async function showLearnt() {
  if (!find("#learnt").open || document.hidden) return;
  // The console wraps its paragraphs for a terminal.
  write(find("#learnt p"), (await command("calibration").catch((error) => error.message)).replaceAll("\n  ", " "));
}

async function refresh(isFirst) {
  const askedMs = performance.now(), state = await fetchState();
  if (isFirst) {
    // It may be another run of the controller, with other defaults.
    await parameters.load();
    const [prompt, off] = find("#target").options;
    find("#target").replaceChildren(prompt, off, ...state.targets.map((target) => make("option", {}, target)));
    prompt.selected = true;
  }
  showStatus(state);
  raw.outline(state.outlines);
  parameters.show(state.settings, askedMs);
  motion.add(state.motion, state.t);
  shake.add([[state.t, state.status.base_shake_deg, state.status.shake_deg]], state.t);
}

for (const button of document.querySelectorAll("[data-command]")) {
  const { command: line, ask } = button.dataset;
  button.onclick = () => (!ask || confirm(ask)) && order(line);
}
find("#target").onchange = ({ target }) => {
  order(`track ${target.value}`);
  target.value = "";
};
find("#learnt").ontoggle = showLearnt;
setInterval(showLearnt, LEARNT_EVERY_MS);

let connected = false;
for (;;) {
  if (!document.hidden) {
    const problem = await refresh(!connected).then(() => "", (error) => error.message || "no reason was given");
    connected = !problem;
    showLoss(problem);
  }
  await sleep(connected ? POLL_MS : RETRY_MS);
}
