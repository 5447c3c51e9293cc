const PLAY_MILLISECONDS = 1200;

function render({ model, el }) {
  el.className = "dl-slider";
  el.innerHTML = `<button class="jupyter-widgets jupyter-button widget-button">Play</button>
    <label><span></span><input type="range" min="1"></label><output></output>`;
  const [play, name, range, readout] = el.querySelectorAll("button, span, input, output");
  let timer = null;

  const set = (value) => {
    model.set("value", value);
    model.save_changes();
  };
  const pause = () => {
    timer = clearInterval(timer);
    play.textContent = "Play";
  };
  const show = () => {
    range.value = readout.textContent = model.get("value");
    if (model.get("value") === model.get("last")) pause();
  };

  name.textContent = model.get("label");
  range.max = model.get("last");
  range.oninput = () => set(range.valueAsNumber);
  play.onclick = () => {
    if (timer) return pause();
    if (model.get("value") === model.get("last")) set(1);
    timer = setInterval(() => set(Math.min(model.get("value") + 1, model.get("last"))), PLAY_MILLISECONDS);
    play.textContent = "Pause";
  };
  if (!model.get("can_play")) play.remove();
  model.on("change:value", show);
  show();
  return pause;
}

export default { render };
