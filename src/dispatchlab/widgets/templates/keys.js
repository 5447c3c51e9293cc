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

function render({ el }) {
  const attach = () => {
    const live = el.closest(".dl-live");
    if (!live) return;
    observer.disconnect();
    live.addEventListener("keydown", onKey);
  };
  // The element is put into the page only after this function has returned.
  const observer = new MutationObserver(attach);
  observer.observe(document.body, { childList: true, subtree: true });
  attach();
  return () => observer.disconnect();
}

export default { render };
