
const MILLISECONDS_TO_SAVE = 10_000;
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

// This page changes as the form is used, and holds none of the learner's answers.
const unsaved = () =>
  [...document.querySelectorAll(".lm-TabBar-tab.jp-mod-dirty .lm-TabBar-tabLabel")]
    .map((label) => label.textContent)
    .filter((name) => name !== "index.ipynb");

function render({ model, el }) {
  const html = `<label>Student id <input name="student" placeholder="Optional"></label>
    <button class="jupyter-widgets jupyter-button">Make a bundle</button>`;
  makeForm(model, el, html, async (form, status) => {
    // `dispatchlab start` makes the application available. Elsewhere the learner is asked to save.
    if (unsaved().length && window.jupyterapp) {
      status.textContent = "Saving your notebooks…";
      const saving = window.jupyterapp.commands.execute("docmanager:save-all").catch(() => {});
      await Promise.race([saving, pause(MILLISECONDS_TO_SAVE)]);
      // A tab loses its mark in the next frame.
      await pause(100);
    }
    return { student: form.student.value, unsaved: unsaved() };
  });
}

export default { render };
