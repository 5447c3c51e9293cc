// How notebooks and other files go into the browser's store, and come out of it.
const WIDGET_TYPE = "application/vnd.jupyter.widget-view+json";
const OUR_STYLES = /^<style>\.dl\{.*?<\/style>/s;
const SAVED_NOTE =
  '<p class="dl dl-saved"><i>Saved from an earlier run, so it may be out of date. ' +
  "Run this cell again to bring it up to date.</i></p>";

const textOf = (value) => [value ?? ""].flat().join("");

// This does what `lab_server.as_saved` does on a desktop, and a test holds the two together.
export function asSaved(notebook) {
  const cells = notebook.cells.map((cell) =>
    cell.outputs ? { ...cell, outputs: cell.outputs.filter(isNoNotice).map(asStatic) } : cell,
  );
  return { ...notebook, cells };
}

function isNoNotice({ data }) {
  const isEmptied = Object.keys(data ?? {}).join() === "text/plain" && !textOf(data["text/plain"]);
  return !isEmptied && !textOf(data?.["text/html"]).includes("@keyframes dl-wait");
}

function asStatic(output) {
  const { [WIDGET_TYPE]: widget, ...data } = output.data ?? {};
  const html = textOf(data["text/html"]);
  if (!widget || !OUR_STYLES.test(html)) return output;
  return { ...output, data: { ...data, "text/html": html.replace(OUR_STYLES, `$&${SAVED_NOTE}`) } };
}

export function saveStaticWidgets(contents) {
  const save = contents.save.bind(contents);
  contents.save = (path, model) => {
    const isANotebook = model?.type === "notebook" && Array.isArray(model.content?.cells);
    return save(path, isANotebook ? { ...model, content: asSaved(model.content) } : model);
  };
}

// JupyterLite parses a lesson's data files on their way to Python, which turns 1.0 into 1.
export function serveFilesUnchanged(contents) {
  const get = contents.get.bind(contents);
  contents.get = async (path, options) => {
    if (!options?.content || options.format || path.endsWith(".ipynb")) return get(path, options);
    const model = await get(path, { content: false });
    const isStored = await (await contents.defaultDrive.storage).getItem(model.path);
    if (model.type !== "file" || isStored) return get(path, options);
    const response = await fetch(await contents.getDownloadUrl(path));
    if (!response.ok) throw new Error(`${path} is no longer on this site.`);
    return { ...model, format: "base64", content: await inBase64(await response.blob()) };
  };
}

function inBase64(blob) {
  return new Promise((done) => {
    const reader = new FileReader();
    reader.onload = () => done(reader.result.split("base64,")[1] ?? "");
    reader.readAsDataURL(blob);
  });
}

export function openDocuments(app) {
  return new Set([...app.shell.widgets("main")].map((widget) => widget.context).filter(Boolean));
}

export async function saveAll(app) {
  const unsaved = [...openDocuments(app)].filter((each) => each.isReady && each.model.dirty);
  await Promise.all(unsaved.map((context) => context.save()));
}

// A lesson is also saved whenever a cell is run. Two saves of it at once would look to JupyterLab
// like an edit from elsewhere, so each waits for the one before it.
export function saveOften(app) {
  const queued = new WeakSet();
  app.shell.currentChanged.connect((_, { newValue: widget }) => {
    const context = widget?.context;
    if (!context || queued.has(context)) return;
    queued.add(context);
    const save = context.save.bind(context);
    let latest = Promise.resolve();
    context.save = () => (latest = latest.catch(() => {}).then(save));
  });
  app.commands.commandExecuted.connect((_, { id }) => {
    if (/^(notebook|runmenu):run/.test(id)) saveAll(app).catch(() => {});
  });
}

// Python replaces a file by renaming a new one. An open copy with unsaved edits is left alone, and
// JupyterLab asks about it when it is next saved.
export function reloadWhenReplaced(app) {
  app.serviceManager.contents.fileChanged.connect((_, { type, oldValue, newValue }) => {
    if (type !== "rename" || !oldValue.path.endsWith(".partial")) return;
    for (const context of openDocuments(app)) {
      if (context.path === newValue.path && context.isReady && !context.model.dirty) {
        context.revert();
      }
    }
  });
}
