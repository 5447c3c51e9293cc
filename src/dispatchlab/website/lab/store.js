// The guard on the browser's store. What cannot be stored is kept in memory, and the page says so,
// which leaves the learner able to hand it in.
import { warn } from "./strip.js";

const REFUSED =
  "This browser does not let the site store anything. Your work will be lost when you close or " +
  "reload this tab. Download your work before you leave.";
const FULL =
  "Your latest work could not be stored: the browser's store is full or refused it. It is only " +
  "in this tab. Choose Hand in and download your work before you close or reload the tab.";
const NEARLY_FULL =
  "The browser's store is nearly full. Choose Hand in and download your work, then free some space.";
const LOW_BYTES = 10 * 2 ** 20;
const MILLISECONDS_BETWEEN_TRIES = 5000;

// Changes one of localForage's tables so that a failed write is not lost. Gives what it holds back.
function withMemory(table, onChange) {
  const unstored = new Map();
  const real = Object.fromEntries(
    ["setItem", "getItem", "removeItem", "iterate", "keys"].map((n) => [n, table[n].bind(table)]),
  );
  table.setItem = async (key, value) => {
    unstored.set(key, value);
    try {
      await real.setItem(key, value);
      if (unstored.get(key) === value) unstored.delete(key);
      onChange(key, true);
    } catch {
      onChange(key, false);
    }
    return value;
  };
  table.getItem = async (key) => (unstored.has(key) ? unstored.get(key) : real.getItem(key));
  table.removeItem = async (key) => {
    unstored.delete(key);
    onChange(key, true);
    await real.removeItem(key).catch(() => {});
  };
  table.keys = async () => [...new Set([...(await real.keys()), ...unstored.keys()])];
  table.iterate = async (visit) => {
    await real.iterate((value, key) => (unstored.has(key) ? undefined : visit(value, key)));
    unstored.forEach((value, key) => visit(value, key));
  };
  return unstored;
}

// A lesson's folder is only on the site. If the site drops it, what is stored in it must still show.
function withItsFolders(files) {
  const setItem = files.setItem;
  files.setItem = async (path, model) => {
    const folder = path.split("/").slice(0, -1).join("/");
    if (folder && !(await files.getItem(folder))) {
      const { created, last_modified } = model;
      const name = folder.split("/").pop();
      const about = { type: "directory", format: "json", mimetype: "", content: null, size: 0 };
      await files.setItem(folder, { name, path: folder, created, last_modified, writable: true, ...about });
    }
    return setItem(path, model);
  };
}

export async function guardStore(drive) {
  const [files, ...others] = await Promise.all([drive.storage, drive.counters, drive.checkpoints]);
  await Promise.all([files, ...others].map((table) => table.ready()));
  const isRefused = files.driver() !== files.INDEXEDDB;
  const failed = new Set();
  let hasSaved = false;

  const unstored = withMemory(files, (key, isStored) => {
    hasSaved ||= key.endsWith(".ipynb");
    if (isStored) failed.delete(key);
    else failed.add(key);
    warn("full", failed.size ? FULL : "");
  });
  withItsFolders(files);
  for (const table of others) withMemory(table, () => {});
  if (isRefused) warn("refused", REFUSED);
  window.addEventListener("beforeunload", (event) => {
    if (unstored.size || (isRefused && hasSaved)) event.preventDefault();
  });

  const lookAgain = async () => {
    for (const key of [...failed]) {
      if (unstored.has(key)) await files.setItem(key, unstored.get(key));
    }
    const { quota, usage } = (await navigator.storage?.estimate().catch(() => null)) ?? {};
    warn("low", quota - usage < LOW_BYTES && !failed.size && !isRefused ? NEARLY_FULL : "");
    setTimeout(lookAgain, MILLISECONDS_BETWEEN_TRIES);
  };
  lookAgain();
  // Without this, a browser that is short of space may drop the store by itself.
  navigator.storage?.persist().catch(() => {});
}
