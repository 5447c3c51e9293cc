
const OTHER = "another name…";

function render({ model, el }) {
  const html = `<label>Tool <select name="tool"></select></label>
    <label hidden>Name <input name="invented" value="track_parcel" spellcheck="false"></label>
    <label class="dl-wide">Arguments <textarea name="text" rows="2" spellcheck="false"></textarea></label>
    <button class="jupyter-widgets jupyter-button">Send the call</button>`;
  const form = makeForm(model, el, html, ({ tool, invented, text }) => ({
    name: tool.value === OTHER ? invented.value : tool.value,
    arguments: text.value,
  }));
  form.tool.append(...[...model.get("tools"), OTHER].map((name) => new Option(name)));
  form.tool.onchange = () => (form.invented.parentElement.hidden = form.tool.value !== OTHER);
  form.text.value = model.get("arguments");
}

export default { render };
