// Two tabs share one store, and each holds its own copy of an open lesson.
import { openDocuments } from "./documents.js";
import { tell } from "./strip.js";

const BACKUPS = "backups";

export function followOtherTabs(app) {
  const { contents } = app.serviceManager;
  const isBehind = async (context) => {
    const stored = await (await contents.defaultDrive.storage).getItem(context.path);
    return context.isReady && stored?.last_modified > context.contentsModel.last_modified;
  };

  const catchUp = async () => {
    for (const context of openDocuments(app)) {
      if ((await isBehind(context)) && !context.model.dirty) await context.revert();
    }
  };
  window.addEventListener("focus", catchUp);

  // JupyterLab saves over a newer file only if the learner has chosen Overwrite.
  const save = contents.save.bind(contents);
  contents.save = async (path, model) => {
    const context = [...openDocuments(app)].find((each) => each.path === path);
    if (model?.type === "notebook" && context && (await isBehind(context))) {
      const other = await contents.get(path, { content: true });
      const copy = `${BACKUPS}/${other.name.replace(/\.ipynb$/, `.${Date.now()}.ipynb`)}`;
      await save(BACKUPS, { type: "directory", format: "json" });
      await save(copy, { type: "notebook", format: other.format, content: other.content });
      tell(`The copy that you overwrote is kept as ${copy}.`);
    }
    return save(path, model);
  };
}
