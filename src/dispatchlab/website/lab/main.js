// What Dispatch Lab adds to JupyterLite's page. It is loaded first, and waits for the application.
import { reloadWhenReplaced, saveOften, saveStaticWidgets, serveFilesUnchanged } from "./documents.js";
import { bringUpToDate } from "./editions.js";
import { answerRequests } from "./requests.js";
import { guardStore } from "./store.js";
import { addStrip, warn } from "./strip.js";

const NO_SERVICE_WORKER =
  "Progress and Hand in do not work here. They need an https address, and a browser that allows " +
  "this site's data. To keep a lesson or hand it in, choose File > Download.";
const MILLISECONDS_FOR_A_SERVICE_WORKER = 10_000;

// A static host lets a browser keep old copies, and an old lesson must not meet new checks.
const usualFetch = window.fetch;
window.fetch = (resource, options) => usualFetch(resource, { cache: "no-cache", ...options });

// A kernel sees the stored files through the service worker, if that was ready when it started.
async function untilFilesCanBeReached(app) {
  const workers = navigator.serviceWorker;
  const timeUp = app.started.then(
    () => new Promise((done) => setTimeout(done, MILLISECONDS_FOR_A_SERVICE_WORKER)),
  );
  const controlled = new Promise((done) => {
    if (!workers || workers.controller) done();
    workers?.addEventListener("controllerchange", done);
  });
  await Promise.race([controlled, timeUp]);
  if (!workers?.controller) warn("files", NO_SERVICE_WORKER);
  return Boolean(workers?.controller);
}

// Shift+Reload skips the service worker for as long as the page is open.
async function undoHardReload() {
  const workers = navigator.serviceWorker;
  const registration = await workers?.getRegistration().catch(() => null);
  if (!registration?.active || workers.controller) return;
  // A browser's developer tools can skip it at every load.
  if (Date.now() - sessionStorage.dispatchlabReloaded < MILLISECONDS_FOR_A_SERVICE_WORKER) return;
  sessionStorage.dispatchlabReloaded = Date.now();
  location.reload();
  await new Promise(() => {});
}

function attach(app) {
  const { contents } = app.serviceManager;
  addStrip(app);
  const isGuarded = guardStore(contents.defaultDrive);
  const isUpToDate = Promise.all([untilFilesCanBeReached(app), isGuarded]).then(
    ([canBeReached]) => canBeReached && bringUpToDate(app),
  );
  // JupyterLab names the type when it opens a notebook. A kernel does not, and so is not held up.
  const get = contents.get.bind(contents);
  contents.get = async (path, options) => {
    await (options?.type === "notebook" ? isUpToDate : isGuarded);
    return get(path, options);
  };
  serveFilesUnchanged(contents);
  saveStaticWidgets(contents);
  saveOften(app);
  reloadWhenReplaced(app);
  answerRequests(app);
}

await undoHardReload();
Object.defineProperty(window, "jupyterapp", {
  configurable: true,
  set(app) {
    Object.defineProperty(window, "jupyterapp", { value: app, writable: true });
    attach(app);
  },
});
