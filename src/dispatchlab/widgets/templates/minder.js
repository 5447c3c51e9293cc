// JupyterLab reads Enter, the arrows and most letters as commands, even inside an output.
const STEP_BUTTONS = { ArrowLeft: "Back", ArrowRight: "Next" };

function onKey(event) {
  // Saving, and running the cell, stay JupyterLab's.
  const isSave = (event.ctrlKey || event.metaKey) && event.key === "s";
  if (isSave || event.key === "Escape" || (event.shiftKey && event.key === "Enter")) return;
  event.stopPropagation();
  const bar = event.target.closest("button")?.closest(".dl-steps");
  const buttons = [...(bar?.querySelectorAll("button") ?? [])];
  buttons.find((button) => button.textContent === STEP_BUTTONS[event.key])?.click();
}

// A restart leaves the widget on the page, and ipywidgets only gives it this class.
function warnWithoutKernel(live) {
  const warning = document.createElement("div");
  warning.className = "dl";
  warning.innerHTML = `<p class="dl-note dl-old" role="status"><b>⚠ Out of date.</b> The kernel that drew this has gone. Run the cells above, and then this one.</p>`;
  new MutationObserver(() => {
    const isGone = live.classList.contains("jupyter-widgets-disconnected");
    for (const control of live.querySelectorAll("button, input, select")) control.inert = isGone;
    if (isGone) live.before(warning);
    else warning.remove();
  }).observe(live, { attributeFilter: ["class"] });
}

function render({ el }) {
  const attach = () => {
    const live = el.closest(".dl-live");
    if (!live) return;
    observer.disconnect();
    live.addEventListener("keydown", onKey);
    warnWithoutKernel(live);
  };
  // The element is put into the page only after this function has returned.
  const observer = new MutationObserver(attach);
  observer.observe(document.body, { childList: true, subtree: true });
  attach();
  return () => observer.disconnect();
}

export default { render };
