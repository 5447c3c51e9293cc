
const MILLISECONDS_TO_SAVE = 10_000;
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

// This page changes as the form is used, and holds none of the learner's answers.
const unsaved = () =>
  [...document.querySelectorAll(".lm-TabBar-tab.jp-mod-dirty .lm-TabBar-tabLabel")]
    .map((label) => label.textContent)
    .filter((name) => name !== "index.ipynb");

async function saveAll(status) {
  // `dispatchlab start` makes the application available. Elsewhere the learner is asked to save.
  if (!unsaved().length || !window.jupyterapp) return;
  status.textContent = "Saving your notebooks…";
  const saving = window.jupyterapp.commands.execute("docmanager:save-all").catch(() => {});
  await Promise.race([saving, pause(MILLISECONDS_TO_SAVE)]);
  // A tab loses its mark in the next frame.
  await pause(100);
}

function asBase64(file) {
  return new Promise((done) => {
    const reader = new FileReader();
    reader.onload = () => done(reader.result.split(",")[1] ?? "");
    reader.readAsDataURL(file);
  });
}

function render({ model, el }) {
  const html = `<label>Student id <input name="student" placeholder="Optional"></label>
    <button class="jupyter-widgets jupyter-button">Make a bundle</button>
    <button class="jupyter-widgets jupyter-button" type="button" name="restore">Restore a bundle</button>
    <input name="upload" type="file" accept=".zip" hidden>`;
  const form = makeForm(model, el, html, async ({ student, upload }, status) => {
    const [file] = upload.files;
    const fits = file?.size <= model.get("most_bytes");
    const bundle = file && { name: file.name, content: fits ? await asBase64(file) : null };
    upload.value = "";
    await saveAll(status);
    return { student: student.value, bundle: bundle ?? null, unsaved: unsaved() };
  });
  form.restore.onclick = () => form.upload.click();
  form.upload.onchange = () => form.upload.files.length && form.requestSubmit();
}

export default { render };
