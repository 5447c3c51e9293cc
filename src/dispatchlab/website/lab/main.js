// What Dispatch Lab adds to JupyterLite's page. It is loaded first, and waits for the application.
import { reloadWhenReplaced, saveOften, saveStaticWidgets, serveFilesUnchanged } from "./documents.js";
import { bringUpToDate } from "./editions.js";
import { answerRequests } from "./requests.js";
import { guardStore } from "./store.js";
import { addStrip, warn } from "./strip.js";
import { followOtherTabs } from "./tabs.js";

const NO_SERVICE_WORKER =
  "Progress and Hand in do not work here. They need an https address, and a browser that allows " +
  "this site's data. To keep a lesson or hand it in, choose File > Download.";
const SERVICE_WORKER_PLUGIN = "@jupyterlite/application-extension:service-worker-manager";
const MILLISECONDS_FOR_A_SERVICE_WORKER = 30_000;
const MILLISECONDS_BETWEEN_RELOADS = 3000;

// A static host lets a browser keep old copies, and an old lesson must not meet new checks.
const usualFetch = window.fetch;
window.fetch = (resource, options) => usualFetch(resource, { cache: "no-cache", ...options });

// A kernel sees the stored files through the service worker, but only if JupyterLite had finished
// registering that when the kernel started. It registers it anew at a learner's second visit.
async function untilFilesCanBeReached(app) {
  const workers = navigator.serviceWorker;
  await app.started;
  const manager = app.pluginRegistry._plugins.get(SERVICE_WORKER_PLUGIN).service;
  const isInControl = new Promise((done) => {
    if (workers?.controller) done(true);
    workers?.addEventListener("controllerchange", () => done(true));
  });
  const isReady = manager.ready.then(() => isInControl, () => false);
  const timeUp = new Promise((done) => setTimeout(done, MILLISECONDS_FOR_A_SERVICE_WORKER, false));
  const canBeReached = Boolean(workers) && (await Promise.race([isReady, timeUp]));
  if (!canBeReached) warn("files", NO_SERVICE_WORKER);
  return canBeReached;
}

// Shift+Reload skips the service worker for as long as the page is open.
async function undoHardReload() {
  const workers = navigator.serviceWorker;
  const registration = await workers?.getRegistration().catch(() => null);
  if (!registration?.active || workers.controller) return;
  // A browser's developer tools can skip it at every load.
  if (Date.now() - sessionStorage.dispatchlabReloaded < MILLISECONDS_BETWEEN_RELOADS) return;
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
  followOtherTabs(app);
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
