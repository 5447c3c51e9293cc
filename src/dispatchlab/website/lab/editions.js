// A stored lesson hides the site's copy. So when the site has changed, the stored ones are merged
// with the new, as `dispatchlab update` does, before any of them is opened.
import { outputsOf, startKernel } from "./kernels.js";
import { tell, warn } from "./strip.js";

const STATE = ".dispatchlab";
const RECORD = `${STATE}/edition.txt`;
const UPDATE = `from pathlib import Path
from dispatchlab.workspace.folder import init
done = init(Path("/drive"))`;
const UPDATING = "This site has newer lessons. They are being merged with your work…";
const UPDATED =
  "Your lessons are up to date, and your answers are kept. The folder backups has each notebook " +
  "as it was.";

export function bringUpToDate(app) {
  // Two tabs that open at once take turns, and the second finds nothing to do.
  return navigator.locks
    .request(`dispatchlab ${app.serviceManager.serverSettings.baseUrl}`, () => update(app))
    .catch((error) => {
      tell("");
      warn("update", `Your lessons were not brought up to date, but nothing is lost. ${error}`);
    });
}

async function update(app) {
  const { contents } = app.serviceManager;
  const settings = JSON.parse(document.getElementById("jupyter-config-data").textContent);
  const stored = await contents.get(RECORD, { content: true, format: "text" }).catch(() => null);
  if (stored?.content === settings.dispatchlabEdition) return;
  const paths = await (await contents.defaultDrive.storage).keys();
  if (paths.some((path) => path.endsWith(".ipynb"))) await merge(app);
  await contents.save(STATE, { type: "directory", format: "json" });
  await contents.save(RECORD, { format: "text", content: settings.dispatchlabEdition });
}

async function merge(app) {
  tell(UPDATING);
  const kernel = await startKernel(app);
  try {
    const failure = (await outputsOf(kernel, UPDATE)).find((each) => each.output_type === "error");
    if (failure) throw new Error(failure.evalue);
  } finally {
    await kernel.shutdown();
  }
  tell(UPDATED);
}
