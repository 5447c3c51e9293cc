// The strip above JupyterLab, which says where the work is stored and leads to handing it in.
import { saveAll } from "./documents.js";

const INDEX = "index.ipynb";

const strip = document.createElement("aside");
strip.id = "dl-strip";
strip.setAttribute("aria-label", "Your work");
strip.innerHTML = `<div class="dl-strip-row">
  <a href="../index.html">Dispatch Lab</a>
  <span class="dl-strip-where">Your work is stored in this browser only. Clearing its site data deletes it.</span>
  <button type="button" data-call="progress()">Progress</button>
  <button type="button" data-call="hand_in()">Hand in or restore</button>
</div>
<div class="dl-strip-warnings" role="alert"></div>
<div class="dl-strip-news" role="status"></div>`;

const warnings = new Map();

// Shows a warning until it is given again with no text.
export function warn(topic, text) {
  if ((warnings.get(topic) ?? "") === text) return;
  warnings.set(topic, text);
  const lines = [...warnings.values()].filter(Boolean).map((each) => paragraph(`⚠ ${each}`));
  strip.querySelector(".dl-strip-warnings").replaceChildren(...lines);
  const isUnstored = warnings.get("refused") || warnings.get("full");
  strip.querySelector(".dl-strip-where").style.visibility = isUnstored ? "hidden" : "";
}

// Shows what has just been done, until it is closed or there is other news.
export function tell(text) {
  const close = Object.assign(document.createElement("button"), { textContent: "Close" });
  close.onclick = () => tell("");
  const news = strip.querySelector(".dl-strip-news");
  news.replaceChildren(...(text ? [paragraph(text.trim()), close] : []));
}

function paragraph(text) {
  return Object.assign(document.createElement("p"), { textContent: text });
}

// Opens the index page, and runs the cell that makes a call.
async function runOnTheIndex(app, call) {
  const panel = await app.commands.execute("docmanager:open", { path: INDEX });
  await panel.context.ready;
  await panel.sessionContext.ready;
  const notebook = panel.content;
  const place = notebook.widgets.findIndex(
    ({ model }) => model.type === "code" && model.sharedModel.getSource().trim().endsWith(call),
  );
  if (place < 0) return tell(`The cell that calls ${call} has gone. Delete ${INDEX} to get it back.`);
  app.shell.activateById(panel.id);
  notebook.activeCellIndex = place;
  notebook.deselectAll();
  await notebook.scrollToItem(place, "start");
  await saveAll(app);
  await app.commands.execute("notebook:run-cell");
  await notebook.scrollToItem(place, "start");
}

export function addStrip(app) {
  for (const button of strip.querySelectorAll("[data-call]")) {
    button.onclick = () => app.restored.then(() => runOnTheIndex(app, button.dataset.call));
  }
  document.body.prepend(strip);
  new ResizeObserver(() => {
    document.body.style.setProperty("--dl-strip-height", `${strip.offsetHeight}px`);
    app.shell.update();
  }).observe(strip);
}
